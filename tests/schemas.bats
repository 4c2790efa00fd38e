#!/usr/bin/env bats
load helpers

@test "real output fits the schemas, and every schema has output" {
    {
        trace-read --args "$FIXTURES"/*.{json,csv,tp}
        random_marks 1 400 | trace-sort | trace-reorder | trace-iter --pass | trace-getnext --pass
        marks 0@1 20000@2 20001@3 10000@4 10001@5 1@6 60000@7 60001@8 | trace-reorder | trace-iter --pass | trace-getnext
        trace-read "$FIXTURES/log.csv" | rank-partial --by case --dfg --stability
        trace-read --list "$FIXTURES/ascend.json"
        trace-synth -o ascend --format ascend --ranks 4 --steps 3 --layers 2 --fault slow_compute:3 --only 0,1
        trace-synth -o kineto --ranks 4 --steps 3 --layers 2 --fault slow_dispatch:1,slow_data:all
        trace-read kineto | tee earlier | trace-stats && trace-stats --against earlier earlier
        for job in ascend kineto; do
            trace-analyze -o $job.out $job >&2
            cat $job.out/*.ndjson $job.out/ranks/0*.ndjson
            trace-read $job | trace-overlap --lanes --pass | comm-bw --total --pass | comm-matrix --total --pass | grep -v '"rank":[123]'
        done
    } >records
    seen=$("$ROOT/tests/validate" <records)
    same "$seen" "$(cd "$ROOT/schemas" && printf '%s\n' *.json | sed 's/.json$//' | LC_ALL=C sort | paste -sd ' ')"
}
