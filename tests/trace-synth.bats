#!/usr/bin/env bats
load helpers

@test "a seed gives the same job again, and all formats give the same figures" {
    for format in kineto ascend ascend-db; do
        trace-synth -o $format --format $format --tensor 2 --pipeline 2 --steps 2 --skew 5ms --stalls 2
        trace-read --strict $format | trace-overlap | pick overlap '[.rank, .step, .ts, .computing, .communication, .free]' >$format.out
    done
    cmp kineto.out ascend.out && cmp kineto.out ascend-db.out
    trace-synth -o again --tensor 2 --pipeline 2 --steps 2 --skew 5ms --stalls 2
    diff -r kineto again
}

@test "the truth is the difference that the profiles show" {
    lost=$(trace-synth -o slow --ranks 2 --fault slow_data:1:0.5 | jq .lost)
    trace-synth -o sound --ranks 2
    step() { trace-read "$1" | jq -s 'map(select(.kind == "step" and .rank == 0) | .dur) | add / length | floor'; }
    difference=$(($(step slow) - $(step sound) - lost))
    ((lost > 5000000 && ${difference#-} < 20000))
}

@test "what cannot be simulated is refused" {
    fails 2 "multiple of" trace-synth -o job --ranks 6 --tensor 4
    fails 2 "'9' is not a rank" trace-synth -o job --fault slow_data:9
    fails 2 "CAUSE:RANKS" trace-synth -o job --fault gremlins:1
}
