#!/usr/bin/env bash
# trace-read | trace-overlap against DuckDB, which only groups the events by name.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"

command -v duckdb >/dev/null || { echo "read: needs duckdb on the PATH; make deps-conda installs it" >&2 && exit 1; }

ours() { seconds "trace-read $(printf %q "$1") | trace-overlap"; }

# DuckDB streams a bare array. An object with traceEvents is one value to it, which it must hold whole.
peer() {
    local file=${1//\'/\'\'} events
    events="read_json('$file', format='array', columns={name:'VARCHAR', dur:'DOUBLE'})"
    [[ $(head -c 4096 < <(gzip -dcf "$1") | tr -d ' \n' | cut -c 1) == '[' ]] ||
        events="(select unnest(traceEvents, recursive := true) from read_json('$file', maximum_object_size=4000000000,
            columns={traceEvents:'STRUCT(name VARCHAR, dur DOUBLE)[]'}))"
    echo "select name, count(*), sum(dur) from $events group by 1" >"$work/query.sql"
    seconds "duckdb <$(printf %q "$work/query.sql")"
}

measure() {
    local time peer_time
    time=$(ours "$2") peer_time=$(peer "$2")
    row "$1: time, against DuckDB" "$time" "$peer_time" s "${3:-}"
    row "$1: memory of trace-read, against 100 MB" "$(megabytes trace-read "$2")" 100 MB "${3:+1}"
}

heading "Reading a trace"
if [[ -n ${TRACE:-} ]]; then
    measure "${TRACE##*/}" "$TRACE"
    exit
fi
ascend=$(sized_trace ascend 200)
measure "Ascend, 200 MB" "$ascend" 0.75
measure "the same, gzip" "$(packed "$ascend")"
measure "Kineto, 200 MB" "$(sized_trace kineto 200)"
row "Ascend, portable path, against AVX2" "$(TRACEPIPE_PORTABLE=1 ours "$ascend")" "$(ours "$ascend")" s
row "Ascend, 2 GB against 200 MB" "$(RUNS=3 ours "$(sized_trace ascend 2000)")" "$(ours "$ascend")" s 12
