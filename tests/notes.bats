#!/usr/bin/env bats
# Each cause of a note, from an input that has it. The tests hold figures and fields, and not the wording.
load helpers

MS=1000000

judge() { trace-summarize | trace-diagnose >verdict; }
simulate() { trace-synth -o job "$@" >truth; }

# note CAUSE EXPRESSION: for each such note in the verdict
note() { pick note "select(.cause == \"$1\") | $2" <verdict; }

# numbers CAUSE: those in the note's sentence
numbers() { note "$1" '[.summary | scan("[0-9]+(?:\\.[0-9]+)?") | tonumber]'; }

# on RANK STEP KIND NAME START LENGTH [MORE_FIELDS]: a span, in ms from the start of a step of 100 ms
on() {
    local tid=1
    [[ $3 != compute && $3 != comm ]] || tid=7
    span "$3" "$4" $((($2 * 100 + $5) * MS)) $(($6 * MS)) "\"rank\":$1,\"step\":$2,\"tid\":$tid${7:+,$7}"
}

# all_reduce RANK STEP START LENGTH [GROUP]: of two ranks
all_reduce() {
    on "$1" "$2" comm allreduce "$3" "$4" "\"operation\":\"all_reduce\",\"group_name\":\"${5:-all}\",\"group_size\":2,\"group_ranks\":[0,1]"
}

step_marks() {
    for i in 1 2 3 4 5 6; do MARK="\"index_id\":$i" marks 0@${i}000 2@${i}010 3@${i}900 1@${i}990; done
}

@test "a healthy job with all its ranks has no note" {
    simulate --ranks 4
    trace-read job | judge
    same "$(pick note .cause <verdict) $(pick job '[.ranks, .steps]' <verdict)" ' [4,6]'
}

@test "one_rank: only if the job has no other" {
    simulate --ranks 1
    trace-read job | judge
    same "$(note one_rank '[.rank, .limits_verdict == true]')" '[null,false]'

    rm -r job && simulate --ranks 4 --only 2
    trace-read job | judge
    same "$(note one_rank .cause)$(note missing_ranks '.evidence | [.missing, .world_size]')" '[3,4]'
}

@test "derived_steps: with no step marked, the period gives the same step" {
    simulate --ranks 1 --steps 12
    trace-read job | judge
    marked=$(pick job .wall <verdict)
    same "$(note derived_steps .cause)" ''

    sed -i '/ProfilerStep/d' job/*.json
    trace-read job | judge
    same "$(note derived_steps '.limits_verdict == true')" false
    same "$(pick job ".wall / $marked - 1 | fabs < 0.02" <verdict)" true
}

@test "marks_only and no_tick_rate" {
    step_marks | judge
    same "$(note marks_only .limits_verdict) $(note no_tick_rate '.limits_verdict == true')" 'true false'

    { echo '{"type":"source","tick_mhz":100}' && step_marks; } | judge
    same "$(note marks_only .limits_verdict)$(note no_tick_rate .cause) $(pick job .wall <verdict)" 'true 10000'
}

@test "no_common_steps: a rank that recorded other steps is not judged" {
    for steps in '0 0 7' '1 0 3' '2 6 7' '3 0 3'; do
        read -r rank first last <<<"$steps"
        for step in $(seq "$first" "$last"); do on "$rank" "$step" step step 0 100 && on "$rank" "$step" compute gemm 0 100; done
    done | judge
    same "$(note no_common_steps '[.rank, .limits_verdict]') $(pick job .ranks <verdict)" '[2,true] 3'
}

@test "only_sums: summaries with no graph still name the straggler" {
    simulate --ranks 4 --fault slow_compute:1
    trace-read job | trace-summarize | jq -c 'select(.type != "rank_graph")' | trace-diagnose >verdict
    same "$(numbers only_sums) $(pick finding '[.rank, .cause]' <verdict)" '[0,3] [1,"slow_compute"]'
}

@test "cut_durations: a kernel that outlasts the next ones of its stream" {
    simulate --ranks 2
    jq -c '(.traceEvents | map(.cat == "kernel") | indices(true)) as $kernels | .traceEvents[$kernels[3, 103]].dur = 9e6' \
        job/rank-1.pt.trace.json >changed
    mv changed job/rank-1.pt.trace.json
    trace-read job | judge
    same "$(numbers cut_durations)$(pick finding .cause <verdict)" '[2]'
}

@test "start_up: its length is given, and is no part of the step" {
    for step in 0 1 2 3; do
        on 0 $step step step 0 100
        if ((step == 1)); then
            on 0 $step runtime init 0 60 '"role":"start_up"'
            on 0 $step compute gemm 60 40 "\"launch\":$((160 * MS))"
        else
            on 0 $step compute gemm 0 100 "\"launch\":$((step * 100 * MS))"
        fi
    done | judge
    same "$(note start_up .evidence.start_up) $(pick job .wall <verdict)" "$((60 * MS)) $((85 * MS))"
}

@test "unmatched_collectives: a group whose members have different counts" {
    for step in 0 1 2; do
        for rank in 0 1; do on $rank $step step step 0 100 && on $rank $step compute gemm 0 96; done
        all_reduce 0 $step 96 2 && all_reduce 0 $step 98 2 && all_reduce 1 $step 96 4
    done | judge
    same "$(note unmatched_collectives '[.evidence.operations, .limits_verdict]')" '[9,true]'
}

@test "broken_cycles: two ranks that enter two collectives in opposite order" {
    for step in 0 1 2; do
        for rank in 0 1; do on $rank $step step step 0 100 && on $rank $step compute gemm 0 90; done
        all_reduce 0 $step 90 5 first && all_reduce 0 $step 95 5 second
        all_reduce 1 $step 90 5 second && all_reduce 1 $step 95 5 first
    done | judge
    same "$(note broken_cycles .limits_verdict) $(numbers broken_cycles)" 'true [3]'
}

@test "unexplained_waiting: ranks that wait for each other in turn within a step" {
    for step in 0 1 2 3 4; do
        on 0 $step step step 0 100 && on 1 $step step step 0 100
        on 0 $step compute gemm 0 49 && all_reduce 0 $step 49 1 && on 0 $step compute gemm 50 9 && all_reduce 0 $step 59 41
        on 1 $step compute gemm 0 9 && all_reduce 1 $step 9 41 && on 1 $step compute gemm 50 49 && all_reduce 1 $step 99 1
    done | judge
    same "$(note unexplained_waiting '[.evidence.wait, .limits_verdict]')" "[$((40 * MS)),true]"
    same "$(pick finding .cause <verdict)" ''
}

@test "within_noise: a CPU rank that computes a little longer is not named" {
    for step in 0 1 2 3 4 5; do
        on 0 $step step step 0 100 && on 0 $step op aten::mm 0 75 && all_reduce 0 $step 75 25
        on 1 $step step step 0 100 && on 1 $step op aten::mm 0 99 && all_reduce 1 $step 99 1
        on 0 $step python wait 75 25 '"role":"wait"' && on 1 $step python wait 99 1 '"role":"wait"'
    done | sed '/"comm"/s/"tid":7/"tid":2,"core":"host"/' | judge
    same "$(note within_noise '[.rank, .limits_verdict]') $(numbers within_noise)" '[1,true] [1,32]'
    same "$(pick finding 'select(.rank != null).rank' <verdict)" ''
}

@test "unknown_peer: the late member of a group whose ranks are not listed" {
    simulate --format ascend --ranks 8 --tensor 2 --only 2 --fault slow_compute:3:1
    rm job/*/profiler_metadata.json
    trace-read job | judge
    same "$(note unknown_peer '[.rank, .limits_verdict]')" '[null,true]'
    same "$(pick finding 'select(.rank != null).rank' <verdict)" ''
}

@test "duplicate and not_a_rank: what is left out for those causes limits nothing" {
    simulate --ranks 2
    trace-read job | trace-summarize >summaries
    printf '{"type":"source","path":"%s.json","left_out":"%s","problem":"a reason"}\n' a duplicate b not_a_rank c unknown_format |
        trace-diagnose summaries - >verdict
    same "$(note duplicate '.limits_verdict == true') $(note not_a_rank '.limits_verdict == true')" 'false false'
    same "$(note unknown_format .limits_verdict)" true
}

# late_job START: rank 1 computes from START ms on, and rank 0 from the step's start; both end together
late_job() {
    on 0 1 compute gemm 0 50
    all_reduce 0 1 50 45
    on 1 1 compute gemm "$1" 50
    all_reduce 1 1 $(($1 + 50)) $((45 - $1))
}

@test "late_start: a rank whose first step begins well after the job's" {
    late_job 40 | judge
    same "$(note late_start '[.evidence.late, .limits_verdict == true]')" "[$((20 * MS)),false]"
    same "$(numbers late_start)" '[1,20]'

    late_job 2 | judge
    same "$(note late_start .cause)" ''
}

# gapped RANK GAP...: five kernels of 10 ms with those gaps between them, and an all-reduce that ends at 95 ms
gapped() {
    local rank=$1 time=0 gap
    for gap in "${@:2}" 0; do
        on "$rank" 1 compute gemm $time 10
        time=$((time + 10 + gap))
    done
    on "$rank" 1 comm allreduce $time $((95 - time)) '"operation":"all_reduce","group_name":"all","group_size":6'
}

@test "stall: ranks that stalled once are among the peers that a finding's figures are against" {
    {
        for rank in 0 1; do gapped $rank 0 0 0 0; done
        for rank in 2 3 4; do gapped $rank 0 12 0 0; done
        gapped 5 10 10 10 10
    } | judge
    same "$(note stall .rank | sort | xargs)" '2 3 4'
    same "$(pick finding 'select(.rank) | [.rank, .evidence.idle, .evidence.peers_idle]' <verdict)" "[5,$((40 * MS)),$((12 * MS))]"
}
