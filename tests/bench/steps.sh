#!/usr/bin/env bash
# The step tables against GNU sort, which only sorts the marks.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"

# marks COUNT SHAPE: four models in time order. `open` loses every end mark; in `overlap`, 5,000 runs of a model overlap.
marks() {
    local path=$work/marks-$2-$1.ndjson
    [[ -f $path ]] || awk -v count="$1" -v shape="$2" 'BEGIN {
        n = split(shape == "open" ? "0 20000 20001 2 10000 10001 3 4" : "0 20000 20001 2 10000 10001 3 4 1", tags)
        width = shape == "overlap" ? 5000 : 1
        for (i = 0; i < count; i++) {
            k = int(i / 4); run = int(k / (n * width)) * width + k % width
            printf "{\"type\":\"mark\",\"index_id\":%d,\"model_id\":%d,\"timestamp\":%.0f,\"stream_id\":2,\"tag_id\":%d}\n",
                run + 1, i % 4 + 1, 1e12 + i * 937, tags[int(k / width) % n + 1]
        } }' >"$path"
    printf %q "$path"
}

tables() { seconds "trace-sort -u $1 | trace-reorder | trace-iter"; }

heading "Step tables"
million=$(marks 1000000 plain)
row "A million marks, against sort" "$(tables "$million")" "$(seconds "LC_ALL=C sort -t: -k4,4n -k5,5n $million")" s
lone_row "trace-sort -S 16M: memory" "$(megabytes bash -c "trace-sort -u -S 16M $million")" MB
eval "trace-sort -S 16M $million | cmp - <(trace-sort $million)"
for shape in plain open overlap; do
    row "Ten million against one: $shape" "$(RUNS=3 tables "$(marks 10000000 $shape)")" "$(tables "$(marks 1000000 $shape)")" s
    rm "$work/marks-$shape-10000000.ndjson"
done
