#!/usr/bin/env bash
# rank-partial against GNU sort on the same file.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"

# Ten rounds, each of which measures every variant once.
measurements() {
    local path=$work/variants-$1.ndjson
    [[ -f $path ]] || awk -v count="$1" 'BEGIN {
        srand(1); for (v = 0; v < count; v++) centre[v] = 1 + 9 * rand()
        for (i = 0; i < 10 * count; i++) printf "{\"variant\":\"v%d\",\"value\":%.6f}\n", i % count, centre[i % count] * (1 + rand() / 20) }' >"$path"
    printf %q "$path"
}

heading "Ranking"
file=$(measurements 100000)
sorting=$(seconds "LC_ALL=C sort $file")
for method in depth reduced min; do
    row "100,000 variants of 10 values, $method, against sort" "$(seconds "rank-partial --method $method $file")" "$sorting" s
done
row "Memory: ten times the values" "$(megabytes bash -c "rank-partial $(measurements 1000000)")" "$(megabytes bash -c "rank-partial $file")" MB
