# shellcheck shell=bash
bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export ROOT FIXTURES=$ROOT/tests/fixtures

setup() {
    set -o pipefail
    cd "$BATS_TEST_TMPDIR" || return
}

# same GOT WANTED
same() {
    [[ $1 == "$2" ]] || { printf 'wanted: %s\n   got: %s\n' "$2" "$1" >&2 && return 1; }
}

# has TEXT PART
has() {
    [[ $1 == *"$2"* ]] || { printf 'wanted a part: %s\n           in: %s\n' "$2" "$1" >&2 && return 1; }
}

# pick TYPE EXPRESSION: the expression for each record of the type on standard input, on one line
pick() {
    jq -c "select(.type == \"$1\") | $2" | paste -sd ' '
}

# fails STATUS PART COMMAND...: the command ends with this status, and says so on standard error. Its output goes to out.
fails() {
    local wanted=$1 part=$2 got=0
    shift 2
    "$@" >out 2>err || got=$?
    has "$(<err)" "$part" && same "$got" "$wanted"
}

# warns PART COMMAND...
warns() {
    fails 0 "$@"
}

# span KIND NAME TS DUR [MORE_FIELDS]
span() {
    printf '{"type":"span","kind":"%s","name":"%s","ts":%s,"dur":%s%s}\n' "$1" "$2" "$3" "$4" "${5:+,$5}"
}

# task NAME PLANE TS DUR [MORE_FIELDS], of one all-reduce
task() {
    printf '{"type":"comm_task","op_name":"%s","name":"%s","plane":%s,"ts":%s,"dur":%s,"src_rank":0%s}\n' \
        "${OP:-hcom_allReduce__1_0_1}" "$1" "$2" "$3" "$4" "${5:+,$5}"
}

# marks TAG@TIME[/STREAM]...: of model 1 and index 1, unless MARK gives other fields
marks() {
    local mark stream
    for mark; do
        stream=0
        [[ $mark != */* ]] || stream=${mark#*/} mark=${mark%/*}
        printf '{"type":"mark",%s,"stream_id":%s,"tag_id":%s,"timestamp":%s}\n' \
            "${MARK:-\"model_id\":1,\"index_id\":1}" "$stream" "${mark%@*}" "${mark#*@}"
    done
}

# An awk function that gives the same numbers from 0 to 1 in every awk, which rand() does not. Set `seed` to 1 or more.
AWK_RANDOM='function random() { seed = seed * 48271 % 2147483647; return seed / 2147483647 }'

# random_marks SEED COUNT [RANK]: any tags, of three models, at distinct times
random_marks() {
    awk -v seed="$1" -v count="$2" -v rank="${3:-0}" "$AWK_RANDOM"'BEGIN {
        n = split("0 0 1 2 2 3 3 4 4 11 10000 10001 20000 20001 60000 60001", tags)
        for (i = 1; i <= count; i++)
            printf "{\"type\":\"mark\",\"rank\":%d,\"model_id\":%d,\"index_id\":%d,\"stream_id\":%d,\"tag_id\":%d,\"timestamp\":%d}\n",
                rank, random() * 3, i / 16, random() * 2, tags[int(random() * n) + 1], i }'
}

# literal_blocks PAGE SECTION: writes each literal block of that section of a man page into block01, block02, ...
literal_blocks() {
    awk -v section="$2" '/^\.Sh/ { on = $2 == section } on && /^\.Ed/ { file = "" }
        file { sub(/^\\&/, ""); gsub(/\\e/, "\\"); print > file } on && /^\.Bd/ { file = sprintf("block%02d", ++n) }' "$1"
}
