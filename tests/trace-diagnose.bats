#!/usr/bin/env bats
load helpers

diagnose() { trace-read "$@" | trace-summarize | trace-diagnose --details; }

# simulate OPTION...: leaves the job, its truth and its verdict
simulate() {
    rm -rf job
    trace-synth -o job --skew 3ms "$@" >truth
    diagnose job >verdict
}

# The ranks that are named, with their causes. A verdict that has no `job` record never came to its end.
named() {
    jq -sc 'if any(.type == "job") then map(select(.type == "finding" and .rank != null) | [.rank, .cause]) | sort
        else "no verdict" end' "${1:-verdict}"
}

@test "each cause of a rank, in each format, with its site and its cost" {
    for format in kineto ascend ascend-db; do
        for cause in slow_compute low_frequency load_imbalance slow_dispatch slow_data sync_copy; do
            simulate --format $format --ranks 4 --tensor 2 --fault $cause:2
            same "$(named)" "[[2,\"$cause\"]]"
            jq -se '.[0] as $truth | map(select(.type == "finding"))[0] | (.lost / $truth.lost - 1 | fabs) < 0.25 and ($truth.site // .site) == .site' truth verdict
        done
    done
}

@test "a healthy job gets no finding, and its stall is a note" {
    simulate --ranks 64 --stalls 1 --noise 0.05 --steps 5
    same "$(pick finding .cause <verdict)" ""
    has "$(pick note .cause <verdict)" stall
    simulate --ranks 4 --stalls 1 --steps 2
    same "$(pick finding .cause <verdict)" ""
}

@test "faults do not hide each other, and victims are not blamed" {
    simulate --ranks 16 --tensor 2 --fault slow_compute:0-7:0.5,slow_data:12:0.1
    same "$(named)" "$(jq -sc 'map([.rank, .cause])' truth)"
    has "$(trace-write --to summary verdict)" "Also:  ranks "
    simulate --ranks 8 --pipeline 2 --tensor 2 --layers 2 --steps 9 --fault slow_compute:5:0.6:3
    same "$(named)" '[[5,"slow_compute"]]'
}

@test "a heavy pipeline stage is a load imbalance" {
    trace-synth -o job --ranks 4 --pipeline 2 --layers 2
    trace-read job | jq -c 'select(.rank >= 2 and .kind == "compute").name += "_head"' >light
    same "$(named <(diagnose light))" '[]'
    trace-synth -o job --ranks 4 --pipeline 2 --layers 2 --fault slow_compute:2-3
    trace-read job | jq -c 'select(.rank >= 2 and .kind == "compute").name += "_head"' >heavy
    same "$(named <(diagnose heavy))" '[[2,"load_imbalance"],[3,"load_imbalance"]]'
}

@test "a slow link, from sub-tasks and from comparable groups" {
    simulate --format ascend --fault slow_link:2:6
    same "$(pick finding '[.cause, .rank, .src_rank, .dst_rank]' <verdict)" '["slow_link",null,2,3]'
    simulate --tensor 2 --fault slow_link:4:2
    same "$(pick finding '[.cause, .rank, .src_rank, .dst_rank]' <verdict)" '["slow_link",null,4,5]'
}

@test "a late peer with no profile, from comparable groups too" {
    simulate --tensor 2 --fault slow_compute:3 --only 0-2,4-7
    same "$(named)" '[[3,"late_peer"]]'
    simulate --format ascend --level 0 --fault slow_compute:3:1 --only 0
    has "$(pick finding 'select(.cause == "exposed_communication").advice' <verdict)" "level 1"
}

@test "causes of the whole job stand beside those of a rank" {
    simulate --fault slow_data:all:0.4,slow_compute:1:0.2
    same "$(pick finding '[.cause, .rank]' <verdict)" '["slow_data",null] ["slow_compute",1]'
    simulate --fault exposed_communication:all:20
    same "$(pick finding '[.cause, .rank]' <verdict)" '["exposed_communication",null]'
}

@test "what the named rank does that its peers do not" {
    simulate --fault slow_dispatch:1
    same "$(pick dfg_node 'select(.side != "both") | [.rank, .name, .side]' <verdict)" '[1,"debug.py(7): check_values","slow"]'
    has "$(pick finding .differs <verdict)" "check_values (48 times)"
}

@test "a cut or CPU-only rank is named, and not blamed for what it lacks" {
    trace-synth -o job --fault slow_compute:6 >/dev/null
    grep -v '"gemm_tn"' job/rank-1.pt.trace.json >cut.json
    head -c 50000 cut.json >job/rank-1.pt.trace.json
    sed -i '/"cat": "kernel"/d; /gpu_memcpy/d' job/rank-2.pt.trace.json
    diagnose --salvage job >verdict
    same "$(named) $(pick note '[.rank, .cause]' <verdict)" '[[6,"slow_compute"]] [1,"truncated"] [2,"no_device_work"]'
}

@test "with one step, what repeats is a finding, and a stall is not" {
    simulate --steps 1 --fault slow_compute:6 --stalls 1 --seed 2
    same "$(named) $(pick note .cause <verdict)" '[[6,"slow_compute"]] "stall" "thin_evidence"'
}

@test "step marks show slow data where there is no timeline" {
    for rank in 0 1 2; do
        echo "{\"type\":\"source\",\"rank\":$rank,\"tick_mhz\":100}"
        for i in 1 2 3 4 5 6; do MARK="\"rank\":$rank,\"index_id\":$i" marks 0@${i}000 2@$((i * 1000 + (rank == 1 ? 210 : 10))) 3@${i}900 1@${i}990; done
    done >marks.ndjson
    same "$(diagnose marks.ndjson | pick finding '[.cause, .rank, .lost, .share]')" '["slow_data",1,2000,0.2]'
}

@test "the plan fixes what hides a fault first, and its gains add up" {
    simulate --fault slow_data:1:0.5,slow_compute:2:0.2
    same "$(pick finding '[.rank, .fix]' <verdict)" '[1,1] [2,2]'
    jq -se 'map(select(.type == "finding").gain) as $gains | .[] | select(.type == "job")
        | (.wall - .after_fixes) / ($gains | add) - 1 | fabs < 0.001' verdict
}

@test "most ranks can be the slow ones" {
    simulate --ranks 16 --fault slow_compute:0-8:0.3
    same "$(named)" "$(jq -sc 'map([.rank, .cause])' truth)"
}

@test "warm-up is set aside, and does not hide a straggler" {
    simulate --warm-up 10 --fault slow_compute:2
    same "$(named)" '[[2,"slow_compute"]]'
    has "$(pick note .cause <verdict)" warm_up
}

@test "a straggler that rotates is one finding, and blames no rank" {
    for fault in load_imbalance:load_imbalance garbage_collection:slow_dispatch; do
        simulate --steps 12 --fault "${fault%:*}:rotating"
        same "$(pick finding '[.cause, .rank, .rotating]' <verdict)" "[\"${fault#*:}\",null,true]"
    done
}

@test "a heavy stage is named as a stage, and the bubble by its microbatches" {
    for sends in blocking batched; do
        simulate --ranks 4 --pipeline 2 --layers 2 --sends $sends --fault heavy_stage:1
        same "$(pick finding 'select(.rank != null) | [.cause, .stage]' <verdict)" '["load_imbalance",1] ["load_imbalance",1]'
        simulate --ranks 4 --pipeline 4 --layers 2 --sends $sends --microbatches 4
        same "$(pick finding '[.cause, .rank, .evidence.microbatches]' <verdict)" '["pipeline_bubble",null,4]'
    done
}

@test "really recorded jobs on the CPU get their true verdict" {
    for job in "$FIXTURES"/recorded/*/; do
        diagnose "$job"/*.gz >verdict
        same "$(named)" "$(jq -c '.cause as $cause | .ranks | map([., $cause])' "$job/truth.json")"
        has "$(pick finding .site <verdict)" "$(jq -r '.function // ""' "$job/truth.json")"
    done
}

@test "with a rank missing, no finding is no all-clear" {
    simulate --only 0-6
    same "$(named) $(pick note '[.cause, .limits_verdict]' <verdict)" '[] ["missing_ranks",true]'
    has "$(trace-write --to summary verdict)" "no all-clear"
}

@test "with only the device's work, idle time is not put down to the host or away from it" {
    trace-synth -o job --ranks 1 --fault slow_data:0 >/dev/null
    trace-read job | jq -c 'select(.kind == "compute" or .kind == "step") | del(.launch, .issue, .op, .site)' >kernels
    trace-summarize kernels | trace-diagnose >verdict
    same "$(pick finding .cause <verdict)" '"unexplained_idle"'
    has "$(pick finding .advice <verdict)" "Record a timeline with the host in it"
}

@test "the line of the whole job's idling is not taken from its warm-up" {
    simulate --ranks 2 --warm-up 100 --fault slow_dispatch:all
    same "$(pick finding '[.cause, .rank, .site]' <verdict)" '["slow_dispatch",null,"debug.py(7): check_values"]'
}

@test "a path through the host is doubted when the device idles with work launched" {
    for rank in 0 1; do
        for step in 0 1 2; do
            at=$((step * 10000000)) own="\"rank\":$rank,\"step\":$step"
            span step "ProfilerStep#$step" $at 10000000 "$own,\"tid\":1"
            span op aten::mul $((at + 1000)) 9990000 "$own,\"tid\":1"
            span compute early $((at + 7000000)) 500000 "$own,\"tid\":7,\"launch\":$((at + 100000))"
            span comm "send_$rank" $((at + 9900000)) 50000 "$own,\"tid\":7,\"launch\":$((at + 9890000))"
        done
    done | trace-summarize | trace-diagnose >verdict
    same "$(pick finding .cause <verdict)" '"slow_dispatch" "unexplained_idle"'
    has "$(pick note .cause <verdict)" host_may_wait

    simulate --ranks 2 --fault slow_dispatch:all
    same "$(pick note 'select(.cause == "host_may_wait")' <verdict)" ""
}
