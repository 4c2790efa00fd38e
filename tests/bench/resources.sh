#!/usr/bin/env bash
# trace-efficiency and trace-memory against trace-read alone, and their memory on a trace ten times as long.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"

# with_resources MEGABYTES: prints the path of a trace of that size, which has shapes and memory events where the public
# data is at hand.
with_resources() {
    local path=$work/resources-$1.json real=$SHARED/data/kineto/h100-qwen.json.gz
    [[ -f $real ]] || { sized_trace kineto "$1" && return; }
    [[ -f $path ]] || { python3 "$SHARED/bench/tile-trace" "$real" "$1" >"$path.part" && mv "$path.part" "$path"; }
    echo "$path"
}

short=$(with_resources 20) long=${TRACE:-$(with_resources 200)}
trace-read "$short" >"$work/short.ndjson"
trace-read "$long" >"$work/long.ndjson"

heading "Efficiency and memory"
reading="trace-read $(printf %q "$long")"
alone=$(seconds "$reading | cat")
for filter in trace-efficiency trace-memory; do
    row "Reading into $filter, against into cat" "$(seconds "$reading | $filter")" "$alone" s
    row "$filter: memory, long trace against short" "$(megabytes $filter "$work/long.ndjson" 2>/dev/null)" \
        "$(megabytes $filter "$work/short.ndjson" 2>/dev/null)" MB
done
rm "$work"/{short,long}.ndjson
