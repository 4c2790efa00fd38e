#!/usr/bin/env bats
# The one account of a step: the tables of a job add up, and agree with each other.
load helpers

# accounted: the records on standard input, as the tables of the job in `tables`
accounted() { trace-summarize | trace-diagnose --tables >tables; }

# late_start: two ranks and one step. Rank 1 starts 4 ms after rank 0, which waits for it, and ends 2 ms earlier.
late_start() {
    local group='"step":1,"tid":2,"operation":"all_reduce","group_name":"g","group_size":2,"seq":1'
    span compute a 0 6000000 '"rank":0,"step":1,"tid":1'
    span comm r 6000000 5000000 '"rank":0,'"$group"
    span compute b 11000000 3000000 '"rank":0,"step":1,"tid":1'
    span compute a 4000000 6000000 '"rank":1,"step":1,"tid":1'
    span comm r 10000000 1000000 '"rank":1,'"$group"
    span compute b 11000000 1000000 '"rank":1,"step":1,"tid":1'
}

@test "a step has the same borders on every rank, and a rank that starts late is not shown as waiting" {
    late_start | accounted
    same "$(pick rank_step '[.ts, .wall, .computing, .exposed, .idle] | map(. / 1e6)' <tables)" '[2,12,7,5,0] [2,12,7,1,4]'
    same "$(pick rank_summary '[.transfer, .waiting] | map(. / 1e6)' <tables)" '[1,4] [1,0]'
    same "$(pick rank_wait '[.rank, .peer, .exposed]' <tables)" '[0,1,4000000]'
}

@test "rows add up, summaries are their means, and waits add up to the waiting" {
    local job
    for job in '--fault slow_data:1 --skew 5ms' '--pipeline 4 --fault slow_compute:2' '--warm-up 3 --buckets 4' \
        '--format ascend --fault slow_compute:5 --only 0,1' '--ranks 32 --noise 0.2 --steps 30 --layers 1'; do
        rm -rf job
        # shellcheck disable=SC2086 # a list of options
        trace-synth -o job $job >/dev/null
        trace-read job | accounted

        same "$job: $(jq -sc 'def of(type): map(select(.type == type)); def near(a; b): (a - b | fabs) < 20;
            of("rank_step") as $rows | of("rank_wait") as $waits | of("job")[0] as $job | [
            ($rows | all(.wall == .computing + .exposed + .idle and .computing >= 0 and .exposed >= 0)),
            ($rows | all(.idle == ([to_entries[] | select(.key | startswith("idle_")).value] | add))),
            ($rows | group_by(.step) | all(map(.wall) | unique | length == 1)),
            (of("rank_summary") | all(. as $mean | $rows | map(select(.rank == $mean.rank and .counted))
                | near(map(.computing) | add / length; $mean.computing) and near(map(.exposed) | add / length; $mean.exposed)
                  and near(map(.idle - .idle_start_up) | add / length; $mean.idle) and near($mean.wall; $job.wall))),
            (of("rank_summary") | all(. as $mean | near($waits | map(select(.rank == $mean.rank).exposed) | add // 0; $mean.waiting))),
            near(of("path") | map(.dur) | add / $job.steps; $job.wall)]' tables)" "$job: [true,true,true,true,true,true]"
    done

    same "$(jq -sc 'map(select(.type == "rank_wait" and .rank == 0)) | [length, .[-1].peer, .[-1].other_peers > 0]' tables)" '[9,null,true]'
}

@test "warm-up and the steps of a cut file are listed, and not counted" {
    trace-synth -o job --ranks 2 --steps 4 --warm-up 3 >/dev/null
    trace-read job | accounted
    same "$(pick rank_step 'select(.rank == 0) | .counted' <tables)" 'false true true true'

    trace-synth -o whole --ranks 2 --steps 4 >/dev/null
    trace-read whole | jq -c 'select(.rank != 1 or .step != 13 or .name != "gemm_tn") | if .type == "source" and .rank == 1 then .truncated = true else . end' |
        accounted
    same "$(pick rank_step 'select(.rank == 1 and (.counted | not)) | .step' <tables)" 13
}

@test "a rank with only a table of steps does not move the borders of the others" {
    trace-synth -o job --ranks 2 >/dev/null
    trace-read job | trace-summarize >whole
    jq -c 'if .rank == 1 then select(.type != "rank_graph") | if .type == "rank_step" then del(.ts) else . end else . end' whole >mixed
    same "$(trace-replay mixed | pick replay 'select(.step == null) | .recorded / 1e6 | round')" \
        "$(trace-replay whole | pick replay 'select(.step == null) | .recorded / 1e6 | round')"
}
