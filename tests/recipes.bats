#!/usr/bin/env bats
load helpers

@test "every recipe in tracepipe(7) runs, and gives its answer" {
    trace-synth -o job --format ascend --ranks 4 --tensor 2 --fault slow_dispatch:1 >/dev/null
    trace-synth -o old --format ascend --ranks 4 --tensor 2 >/dev/null
    cp "$FIXTURES/hyperfine.json" times.json
    literal_blocks "$ROOT/man/tracepipe.7" RECIPES
    answers=("Rank 1's device idles" predicted gemm_tn 'train.py(61): backward_pass' check_values $'^[0-9]*\t1$' GB/s '"step":1' MHz '^1|1[0-9]|' Slower '"change":"new"' '█'
        traceEvents 'rank 1;device' computing)
    recipes=(block*)
    same "${#recipes[@]}" "${#answers[@]}"
    for i in "${!recipes[@]}"; do
        bash -eo pipefail "${recipes[i]}" >answer
        [[ -s answer ]] || cat step.json job.folded >answer 2>/dev/null || :
        grep -q -- "${answers[i]}" answer || { cat "${recipes[i]}" answer && false; }
    done
}
