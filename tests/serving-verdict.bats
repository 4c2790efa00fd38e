#!/usr/bin/env bats
load helpers

diagnose() { trace-read "$@" | trace-summarize | trace-diagnose >verdict; }

# serve OPTION...: leaves the server's profiles, its truth and its verdict
serve() {
    rm -rf job
    trace-synth -o job --server --ranks 4 --steps 120 "$@" >truth
    diagnose job
}

findings() { jq -sc 'if any(.type == "job") then map(select(.type == "finding") | [.rank, .cause]) else "no verdict" end' verdict; }

costs_as_planted() {
    jq -se '.[0] as $truth | map(select(.type == "finding"))[0] | (.lost / $truth.lost - 1 | fabs) < 0.2' truth verdict
}

# steps KIND...: two ranks that run a kernel and an all-reduce in each step.
# A kind is "ANNOTATION PAUSE KERNEL_OF_RANK_0 KERNEL_OF_RANK_1", in microseconds.
steps() {
    mkdir -p job
    for rank in 0 1; do
        printf '%s\n' "$@" | jq -Rn --argjson rank $rank '
            def host($cat; $name; $ts; $dur; $id): {ph: "X", cat: $cat, name: $name, pid: 9, tid: 9, ts: $ts, dur: $dur, args: {correlation: $id}};
            def kernel($name; $ts; $dur; $id): host("kernel"; $name; $ts; $dur; $id) | .pid = 0 | .tid = 7 | .args += {device: 0, stream: 7};
            reduce (inputs | split(" ") | [.[0]] + (.[1:] | map(tonumber))) as [$name, $pause, $first, $second] ({ts: 1000, events: []};
                (.ts + $pause) as $ts | (.events | length) as $id | [$first, $second][$rank] as $own | (([$first, $second] | max) + 50) as $all
                | .events += [host("user_annotation"; $name; $ts; $all + 25; 0),
                    host("cuda_runtime"; "cudaLaunchKernel"; $ts + 1; 5; $id + 1), kernel("gemm"; $ts + 20; $own; $id + 1),
                    host("cuda_runtime"; "cudaLaunchKernel"; $ts + 10; 5; $id + 2), kernel("ncclDevKernel_AllReduce"; $ts + 20 + $own; $all - $own; $id + 2),
                    host("cuda_runtime"; "cudaStreamSynchronize"; $ts + 16; $all + 6; $id + 3)]
                | .ts = $ts + $all + 30)
            | {schemaVersion: 1, distributedInfo: {rank: $rank, world_size: 2}, traceEvents: .events}' >job/rank$rank.json
    done
    diagnose job
}

# requests PREFILL: three rounds of that prefill and 30 decodes of its one request
requests() {
    local all=()
    for _ in 1 2 3; do
        all+=("execute_context_1(2048)_generation_0(0) $1")
        for _ in $(seq 30); do all+=("execute_context_0(0)_generation_1(1) 0 4000 4000"); done
    done
    steps "${all[@]}"
}

@test "a healthy server has no finding, stall or warm-up, whatever its mix" {
    for seed in 1 2 3; do
        for prefills in 0.02 0.3; do
            serve --seed $seed --prefills $prefills
            same "$(findings)" '[]'
            jq -se 'all(.cause != "stall" and .cause != "warm_up")' verdict
        done
    done
}

@test "noise in thousands of steps is no stall" {
    for seed in 1 2 3 4; do
        serve --ranks 2 --steps 2000 --seed $seed
        jq -se 'any(.type == "job") and all(.type != "finding" and .cause != "stall")' verdict
    done
}

@test "a prefill that comes first is no warm-up" {
    decode='execute_context_0(0)_generation_1(1) 0 4000 4000'
    steps 'execute_context_1(2048)_generation_0(0) 0 90000 90000' "$decode" "$decode" "$decode" "$decode"
    same "$(findings)" '[]'
    jq -se 'all(.cause != "warm_up")' verdict
}

@test "a rank that is slow in all phases is one finding, with its cost in each" {
    serve --fault slow_compute:2:0.3
    same "$(findings)" '[[2,"slow_compute"]]'
    costs_as_planted
    jq -se 'map(select(.type == "finding"))[0].evidence | .lost_in_decode > 0 and (.lost_in_prefill // .lost_in_mixed) > .lost_in_decode' verdict
}

@test "a rank that is slow only in prefills is named, though they are rare" {
    requests '0 20000 23000'
    same "$(findings)" '[[1,"slow_compute"]]'
    jq -se 'map(select(.type == "finding"))[0] | .phase == "prefill" and (.summary | startswith("In prefills, rank 1"))
        and (.evidence.lost_in_prefill / 3e6 - 1 | fabs) < 0.02 and (.lost / (3e6 / 31) - 1 | fabs) < 0.02' verdict
}

@test "a slow scheduler has its line, and advice for a server" {
    serve --fault slow_scheduler:all:0.5
    same "$(findings)" '[[null,"slow_dispatch"]]'
    costs_as_planted
    jq -se '.[0].site as $site | map(select(.type == "finding"))[0] | .site == $site and (.advice | test("overlapped scheduling"))' truth verdict
}

@test "one rank's slow scheduler costs in prefills too, even where it looks like a wait for requests" {
    serve --steps 200 --fault slow_scheduler:1:0.5
    same "$(findings)" '[[1,"slow_dispatch"]]'
    costs_as_planted
    jq -se 'map(select(.type == "finding"))[0] | .phase == null and .gain > 0.95 * .lost' verdict
}

@test "steps that miss their graph are one finding, and no slow host" {
    for every in 5 50; do
        serve --fault missed_graph:all:1:$every
        same "$(findings)" '[[null,"missed_graph"]]'
        costs_as_planted
        jq -se 'map(select(.type == "finding"))[0].phase == "decode"' verdict
    done
}

@test "a rank that alone misses its graph is named" {
    serve --fault missed_graph:1:1:5
    same "$(findings)" '[[1,"missed_graph"]]'
}

@test "a server that waits for requests is not slow" {
    requests '500000 20000 20000'
    same "$(findings)" '[]'
    jq -se 'all(.cause != "idle_device" and .cause != "stall")' verdict
}

@test "long pauses before prefills are no all-clear, as a slow scheduler may make them" {
    serve --prefills 1 --fault slow_scheduler:all:20
    jq -se '.[0].lost as $lost | map(select(.cause == "empty_server"))[0]
        | .limits_verdict and (.evidence.outside / (119 * $lost) - 1 | fabs) < 0.05' truth verdict
    has "$(pick job .headline <verdict)" 'no all-clear'

    serve --prefills 1
    has "$(pick job .headline <verdict)" 'nothing holds the job back'
}

@test "communication that is exposed in graphs and outside them is one finding" {
    serve --only 0,2 --fault slow_compute:1:0.5
    same "$(findings)" '[[null,"exposed_communication"]]'
    jq -se 'map(select(.type == "finding"))[0] | .phase == null and .evidence.lost_in_prefill > .evidence.lost_in_decode' verdict
}
