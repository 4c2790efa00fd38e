#!/usr/bin/env bats
load helpers

# simulate OPTION...: leaves the job's records, and the truth of its faults and steps
simulate() {
    rm -rf job
    trace-synth -o job --times --layers 2 --steps 4 "$@" >truth
    trace-read job >records
}

# mean FIELD OPTION... [FILE]: that field of the replay's mean step
mean() { trace-replay "${@:2}" | jq -e "select(.type == \"replay\" and .step == null).$1"; }

# near GOT WANTED SHARE
near() {
    jq -ne --argjson got "$1" --argjson wanted "$2" --argjson share "$3" '$got - $wanted | fabs <= $share * $wanted' ||
        same "$1" "$2"
}

# The jobs of the property tests, by seed. They cover each format and each way in which ranks meet.
random_job() {
    local formats=(kineto ascend ascend-db) causes=(slow_compute slow_data sync_copy slow_dispatch)
    local shapes=('--tensor 2' '--buckets 2' '--pipeline 2 --sends blocking' '--pipeline 2 --sends batched')
    # shellcheck disable=SC2086
    simulate --seed "$1" --ranks 4 --format "${formats[$1 % 3]}" ${shapes[$1 % 4]} \
        --fault "${causes[$1 / 2 % 4]}:$(($1 % 4))" "${@:2}"
}

# collective RANK TS DUR: an all-reduce of ranks 0 and 1
collective() {
    span comm ncclDevKernel_AllReduce "$2" "$3" "\"rank\":$1,\"step\":1,\"tid\":7,\"group_ranks\":[0,1],\"group_size\":2"
}

# kernel RANK NAME TS DUR
kernel() { span compute "$2" "$3" "$4" "\"rank\":$1,\"step\":1,\"tid\":7"; }

# Rank 1 computes for 10 ms and rank 0 for 4 ms, and then they transfer for 1 ms. The profiles have no host events.
two_ranks() {
    kernel 0 short 0 4000000
    collective 0 4000000 7000000
    kernel 1 long 0 10000000
    collective 1 10000000 1000000
}

@test "the path leads through the late rank, and holds only the transfer of a collective" {
    two_ranks >records
    same "$(trace-replay --path records | pick path '[.kind, .dur]')" '["compute",10000000] ["comm",1000000]'
    same "$(trace-replay --path records | pick path 'select(.kind == "compute").rank')" 1
}

@test "a saving on the path is gained until another rank is last, and one off it gains nothing" {
    two_ranks >records
    same "$(mean gain --scale long=0.9 records)" 1000000
    same "$(mean gain --scale long=0.1 records)" 6000000
    same "$(mean gain --scale short=0.1 records)" 0
    same "$(mean gain --scale nccl=0.5 records)" 500000
    same "$(mean gain --scale long=0.1 --scale short=0.5 records)" 8000000
    same "$(mean gain --fix 1 records)" 6000000
    same "$(mean gain --even records)" 3000000
}

@test "a prediction is near the job that is simulated again with the change" {
    for seed in 1 2 3 4; do
        random_job $seed --scale gemm=0.5
        wanted=$(pick simulated 'select(.step == null).dur' <truth)
        random_job $seed
        near "$(mean predicted --scale gemm=0.5 records)" "$wanted" 0.02
    done
}

@test "property: with no change a step replays as recorded, and its path adds up to it" {
    for seed in 1 2 3 4 5 6; do
        random_job $seed
        for change in gemm=1 gemm=0.3 'nccl|hcom=5'; do
            trace-replay --path --scale "$change" records >replayed
            jq -se 'map(select(.step != null)) | group_by(.step) | length == 4 and all(
                (.[] | select(.type == "replay")) as $step
                | $step.replayed == $step.recorded and $step.predicted == (map(.dur // 0) | add))' replayed
        done
    done
}

@test "an edge's lag of many seconds explains as much of a gap" {
    { kernel 0 first 0 1000000 && kernel 0 second 9001000000 1000000; } | trace-summarize >summary
    same "$(mean unexplained summary)" 9000000000

    jq -c 'if .type == "rank_graph" then .edges[3] = 7000000000 else . end' summary >lagging
    same "$(mean unexplained lagging)" 2000000000
}

@test "property: making anything faster never lengthens the job, and slower never shortens it" {
    for seed in 7 8 9 10; do
        random_job $seed
        for name in gemm attention 'nccl|hcom' 'aten::' forward Launch; do
            (($(mean gain --scale "$name=0.6" records) >= 0))
            (($(mean gain --scale "$name=1.7" records) <= 0))
        done
    done
}

@test "property: a small saving gains as much as the path holds of it" {
    for seed in 11 12 13 14; do
        random_job $seed
        on_path=$(trace-replay --path records | jq -s 'map(select(.kind == "compute" and (.name | test("gemm"))).dur) | add / 4')
        near "$(mean gain --scale gemm=0.9999 records)" "$(jq -n "$on_path / 10000")" 0.02
    done
}

@test "property: shifting one rank's clock changes nothing" {
    for seed in 15 16 17 18; do
        random_job $seed
        jq -c 'if .rank == 3 and .type == "source" then .epoch = "1750000000007000000" else . end' records >shifted
        run ! cmp -s records shifted
        near "$(mean predicted --scale gemm=0.5 shifted)" "$(mean predicted --scale gemm=0.5 records)" 0.0001
    done
}

@test "property: summaries replay like the spans that they were made from" {
    for seed in 19 20 21 22; do
        random_job $seed
        trace-summarize records >summaries
        same "$(mean replayed summaries)" "$(mean replayed records)"
        near "$(mean predicted --fix $((seed % 4)) summaries)" "$(mean predicted --fix $((seed % 4)) records)" 0.02
    done
}

@test "batched sends are paired, and the stages found, though no collective joins the stages' clocks" {
    for format in kineto ascend; do
        simulate --format $format --ranks 16 --tensor 2 --pipeline 2 --sends batched --skew 3ms --fault heavy_stage:0
        trace-replay --strict records >replayed
        same "$(trace-summarize records | trace-diagnose --details | pick rank_summary .stage)" '0 0 0 0 0 0 0 0 1 1 1 1 1 1 1 1'
    done
}

@test "one rank is enough, and what cannot be matched keeps its length" {
    simulate --ranks 4 --only 2
    same "$(mean replayed records)" "$(mean recorded records)"
    (($(mean gain --scale gemm=0.5 records) > 0))
}

@test "idle time that nothing explains is reported, and kept" {
    { kernel 0 first 0 1000000 && kernel 0 second 4000000 1000000; } >records
    same "$(mean unexplained records)" 3000000
    same "$(mean predicted --scale 'first|second=0.5' records)" 4000000
}

@test "a cycle is broken with a warning" {
    # The two ranks enter two groups' collectives in opposite orders, as no job that ran can have done.
    for rank in 0 1; do
        kernel $rank work 0 1000
        span comm ncclDevKernel_AllReduce 1000 1000 "\"rank\":$rank,\"step\":1,\"tid\":7,\"group_name\":\"$rank\",\"group_ranks\":[0,1]"
        span comm ncclDevKernel_AllReduce 2000 1000 "\"rank\":$rank,\"step\":1,\"tid\":7,\"group_name\":\"$((1 - rank))\",\"group_ranks\":[0,1]"
    done >records
    warns cycle timeout 10 trace-replay --path records
    same "$(pick replay 'select(.step == null).recorded > 0' <out)" true
}

@test "a change that cannot be meant is refused, or warned of" {
    two_ranks >records
    fails 2 "REGEX=FACTOR" trace-replay --scale long records
    fails 2 "-1" trace-replay --scale long=-1 records
    warns "absent" trace-replay --scale absent=0.5 records
    fails 1 "9" trace-replay --fix 9 records
}

@test "the manual's three questions have the answers that it gives" {
    literal_blocks "$ROOT/man/trace-replay.1" EXAMPLES
    bash -eo pipefail block01
    same "$(bash -eo pipefail block02 | awk '$2 == "host" { print $1; exit }')" 1

    read -r hidden first both < <(bash -eo pipefail block03 | paste -sd ' ')
    ((hidden * 10 < first))
    ((both > first + hidden))
    has "$(bash -eo pipefail block04)" predicted
}
