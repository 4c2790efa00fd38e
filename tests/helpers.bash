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
