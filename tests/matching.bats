#!/usr/bin/env bats
load helpers

# Simulates four stages with batched sends and skewed clocks, and reads them into `records`.
pipeline() {
    rm -rf job
    trace-synth -o job --ranks 16 --pipeline 4 --layers 2 --steps 6 --sends batched --skew 3ms "$@" >planted
    trace-read job >records
}

# generic_kernels RANKS GROUP_SIZE: kernels that name no operation. Each group of neighbouring ranks ends them
# together, at times of its own. Each rank's clock is off by another time.
generic_kernels() {
    jq -nc --argjson ranks "$1" --argjson size "$2" 'range($ranks) as $rank
        | {type: "source", $rank, world_size: $ranks},
          (range(24) as $i | (300000 + $rank * 10000) as $dur
            | (($i * $i * 37 + $i * 11) % 23 * 97000 * ($rank / $size | floor)) as $late
            | {type: "span", $rank, kind: "comm", name: "ncclDevKernel_Generic", step: ($i / 8 | floor), pid: 0, tid: 7,
               ts: (($i + 1) * 20000000 + $late + $rank * 700000 - $dur), $dur})'
}

# Who waited for whom, and how often.
waits() {
    comm-wait | jq -sc 'map(select(.type == "comm_wait" and .wait > 0) | [.rank, .peer]) | group_by(.) | map(.[0] + [length])'
}

@test "all batched sends pair up, so that a replay predicts the job, however regular the pipeline" {
    for noise in 0.01 0.04; do
        for fault in slow_data:1:0.7 heavy_stage:1:0.5 sync_copy:10; do
            pipeline --tensor 2 --noise $noise --fault $fault --seed 20032
            predicted=$(trace-replay --strict --scale gemm=0.5 <records | jq 'select(.type == "replay" and .step == null) | .predicted')

            pipeline --tensor 2 --noise $noise --fault $fault --seed 20032 --scale gemm=0.5 --times
            jq -se --argjson predicted "$predicted" \
                'map(select(.type == "simulated" and .step == null))[0].dur / $predicted - 1 | fabs < 0.01' planted
        done
    done
}

@test "a slow loader in the first of four stages is found, however far apart the clocks are" {
    for skew in 3ms 40ms 2s; do
        pipeline --skew $skew --noise 0.04 --stalls 2 --seed 20025 --fault slow_data:1:0.74
        trace-summarize <records | trace-diagnose >verdict
        [ "$(jq -c 'select(.type == "finding" and .rank != null) | [.rank, .stage, .cause]' verdict)" = '[1,0,"slow_data"]' ]
        [ -z "$(jq 'select(.cause == "unmatched_collectives")' verdict)" ]
    done
}

@test "generic kernels that all ranks end together are one collective" {
    [ "$(generic_kernels 4 4 | waits)" = '[[1,0,24],[2,0,24],[3,0,24]]' ]
}

@test "generic kernels that end together in pairs are paired" {
    [ "$(generic_kernels 4 2 | waits)" = '[[1,0,24],[3,2,24]]' ]
}

@test "generic kernels of larger groups are not cut into pairs" {
    [ "$(generic_kernels 8 4 | waits)" = '[]' ]
}
