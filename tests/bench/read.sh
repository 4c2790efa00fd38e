#!/usr/bin/env bash
# One large rank: trace-analyze and trace-read against DuckDB, which only groups the events by name, and against igzip.
# LARGE=2000 also reads a trace of that many megabytes.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"

command -v duckdb >/dev/null || { echo "read: needs duckdb on the PATH; make deps-conda installs it" >&2 && exit 1; }

# pipe_row WHAT TRACE PEER_COMMAND: a few runs will do for this one
pipe_row() {
    RUNS=3 interleaved ours "trace-read ${2@Q} | trace-overlap" peer "$3"
    row "$1" "${median[ours]}" "${median[peer]}" s
}

# Prints the path of the trace's events as a bare array, which DuckDB streams. It must hold an object whole.
bare_array() {
    local path=$work/${1##*/}.bare
    [[ $path -nt $1 ]] || gzip -dcf "$1" | python3 -c '
import sys
text = sys.stdin.buffer.read().strip()
if not text.startswith(b"["):
    text = text[text.index(b"[", text.index(b"\"traceEvents\"")):text.rindex(b"]") + 1]
sys.stdout.buffer.write(text)' >"$path"
    echo "$path"
}

# Prints DuckDB's command.
grouping() {
    local file
    file=$(bare_array "$1")
    echo "select name, count(*), sum(dur) from read_json('${file//\'/\'\'}', format='array',
        columns={name:'VARCHAR', dur:'DOUBLE'}) group by 1" >"$work/query.sql"
    echo "duckdb <${work@Q}/query.sql"
}

# measure NAME TRACE
measure() {
    local duckdb
    duckdb=$(grouping "$2")
    interleaved ours "$(analysis "$2")" duckdb "$duckdb" baseline "$(baseline_analysis "$2")"
    row "$1: trace-analyze, against DuckDB" "${median[ours]}" "${median[duckdb]}" s
    baseline_row "$1: trace-analyze"
    memory_row "$1: memory of trace-analyze" "$2"
    pipe_row "$1: trace-read and trace-overlap, against DuckDB" "$2" "$duckdb"
}

heading "One large rank"
if [[ -n ${TRACE:-} ]]; then
    measure "${TRACE##*/}" "$TRACE"
    exit
fi

ascend=$(sized_trace ascend 200)
measure "Ascend, 200 MB" "$ascend"
measure "Kineto with stacks, 200 MB" "$(sized_trace kineto 200)"

if command -v igzip >/dev/null; then
    small=$(gzipped "$ascend")
    inflating="igzip -dc ${small@Q}"
    interleaved ours "$(analysis "$small")" igzip "$inflating"
    row "Ascend in gzip: trace-analyze, against igzip -d" "${median[ours]}" "${median[igzip]}" s
    pipe_row "Ascend in gzip: trace-read and trace-overlap, against igzip -d" "$small" "$inflating"
else
    echo "read: without igzip (Debian: isal), gzip is not measured" >&2
fi

names=$work/names.json
[[ -f $names ]] || awk 'BEGIN {
    print "["
    for (i = 0; i < 1000000; i++)
        printf "{\"ph\":\"X\",\"cat\":\"kernel\",\"name\":\"kernel_%d_x\",\"pid\":1,\"tid\":7,\"ts\":%d,\"dur\":4},\n", i, 10 * i + 1
    print "{}]" }' >"$names"
lone_row "A million distinct names: memory of trace-analyze" "$(analyzed_megabytes "$names")" MB

for format in ${LARGE:+ascend kineto}; do
    large=$(sized_trace "$format" "$LARGE")
    lone_row "$format, $LARGE MB: memory of trace-analyze" "$(analyzed_megabytes "$large")" MB
    WARMUP=0 interleaved large "$(analysis "$large")" small "$(analysis "$(sized_trace "$format" 200)" small)"
    row "$format, $LARGE MB: trace-analyze, against 200 MB" "${median[large]}" "${median[small]}" s
done
