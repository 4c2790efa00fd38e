#!/usr/bin/env bats
# Makes the pages for results.test.mjs.
load ../helpers

# analyze NAME OPTION...: simulates NAME.job, and analyzes it into NAME
analyze() {
    trace-synth -o "$1.job" "${@:2}" >/dev/null
    trace-analyze -o "$1" "$1.job" >/dev/null
}

@test "the pictures of opportunities, serving and hangs" {
    analyze training --ranks 4 --layers 2 --autograd-thread --fault slow_compute:1:1,slow_data:2:3
    analyze server --server --ranks 1 --layers 1 --steps 60 --prefills 0.3
    analyze hang --ranks 32 --tensor 2 --pipeline 8 --layers 1 --steps 2 --hang no_dump:21
    trace-analyze -o resources "$FIXTURES/resources/kineto.json" >/dev/null

    export HOSTILE_NAME=$'"\'></title></svg><script>console.error(1)</script><img src=x onerror=console.error(2)>&amp;'
    cat training/{finding,job,kernel_time,utilization}.ndjson server/serving.ndjson hang/{finding,hang_wait,hang_summary}.ndjson |
        jq -c 'with_entries(if (.key | IN("type", "by", "batch_of")) or .value == "hang" then . else (.value | strings) += env.HOSTILE_NAME end)' |
        trace-report -o hostile.html

    node "$ROOT/tests/browser/results.test.mjs"
}
