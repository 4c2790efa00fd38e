#!/usr/bin/env bats
load helpers

# summarized NAME OPTION...: simulates a job into NAME, and leaves its summaries in NAME.ndjson
summarized() {
    trace-synth -o "$1" --ranks 4 "${@:2}" >/dev/null
    trace-read "$1" | trace-summarize >"$1.ndjson"
}

# compared OLD NEW [OPTION]...: leaves the records in `got`, and checks that the deltas add up
compared() {
    trace-compare "$@" >got
    same "$(jq -s '.[0] as $c | map(select(.type == "difference"))
        | [(map(.delta) | add) == $c.after - $c.before, all(.delta == .after - .before), .[-1].kind == "rest"] | all' got)" true
}

named() { pick difference "select(.kind != \"rest\") | $1" <got; }
first() { jq -sc ".[1] | $1" got; }
notes() { jq -r 'select(.type == "comparison").notes[]' got; }

# edited FROM TO FILTER: the job FROM with a jq filter on its records, as summaries
edited() { trace-read "$1" | jq -c "$3" | trace-summarize >"$2.ndjson"; }

@test "a kernel that grew is the one difference, by as much as the step grew" {
    summarized old
    summarized new --seed 2 --scale gemm_tn=1.5
    compared old.ndjson new.ndjson
    same "$(pick comparison .change <got) $(named '[.kind, .name, .rank, .why, .calls_before, .calls_after]')" \
        '"slower" ["compute","gemm_tn",null,"each call is longer",4,4]'
    same "$(jq -s '.[1].delta / .[0].delta - 1 | fabs < 0.05' got)" true

    compared new.ndjson old.ndjson
    same "$(pick comparison .change <got) $(named '[.name, .why]')" '"faster" ["gemm_tn","each call is shorter"]'
}

@test "other noise is no change, and names nothing, however the path moves among the ranks" {
    summarized old --noise 0.04 --steps 4
    for seed in 2 3 4 5 6; do
        summarized "new$seed" --noise 0.04 --steps 4 --seed "$seed"
        compared old.ndjson "new$seed.ndjson" --fail-above 0
        same "$(pick comparison .change <got)$(named .summary)" '"same"'
    done
}

@test "when the path goes over to the host, only what grew is named" {
    summarized old
    summarized new --seed 2 --fault slow_dispatch:2:0.1
    compared old.ndjson new.ndjson --dfg
    same "$(named '[.kind, .site, .rank, .why]')" '["host","debug.py(7): check_values",2,"new"]'
    same "$(pick dfg_node 'select(.side != "both") | [.name, .side]' <got)" '["debug.py(7): check_values","slow"]'

    compared new.ndjson old.ndjson
    same "$(named '[.site, .why]')" '["debug.py(7): check_values","gone"]'
}

@test "the reasons: more calls, other shapes; and the ranks that changed" {
    summarized old
    summarized deeper --layers 8
    compared old.ndjson deeper.ndjson
    same "$(first '[.name, .why, .calls_before, .calls_after]')" '["attention_backward","more calls",4,8]'

    summarized longer --fault load_imbalance:1-2
    compared old.ndjson longer.ndjson
    same "$(first '[.name, .why, .ranks]')" '["attention_backward","other shapes","1-2"]'
}

@test "waiting is no difference, but a slower transfer is" {
    summarized old
    summarized late --seed 2 --fault slow_data:3
    compared old.ndjson late.ndjson
    same "$(named '[.site, .rank]')" '["train.py(52): next_batch",3]'

    summarized congested --seed 2 --fault exposed_communication:all:2
    compared old.ndjson congested.ndjson
    same "$(named .kind)" '"comm"'
}

@test "a cost in every second step fails the gate" {
    summarized old --steps 20
    summarized new --steps 20 --seed 2 --fault slow_data:1:3:2
    fails 3 "slower than in the earlier run" trace-compare --fail-above 5% old.ndjson new.ndjson
}

@test "a fault in every third step is named, although most steps are the same" {
    summarized old
    summarized new --seed 2 --fault garbage_collection:3:0.5:3
    compared old.ndjson new.ndjson
    same "$(first '[.site, .rank]')" '["train.py(57): collect_garbage",3]'
    same "$(pick comparison .change <got)" '"slower"'
}

@test "a stall in one step is left in the rest, with a note" {
    summarized old --stalls 1
    summarized new --seed 2 --scale gemm_nt=3
    compared old.ndjson new.ndjson
    same "$(pick comparison .change <got) $(named .name)" '"slower" "gemm_nt"'
    has "$(notes)" 'A single step of the earlier run loses'

    # A regression that costs less than the stall leaves the mean where it was, and is still named.
    summarized slight --seed 2 --scale gemm_nt=1.5
    compared old.ndjson slight.ndjson
    same "$(pick comparison .change <got) $(named .name)" '"same" "gemm_nt"'
}

@test "renamed kernels, moved lines and another checkout are the same work" {
    summarized old
    trace-synth -o job --ranks 4 --seed 2 --scale gemm_tn=1.5 --fault slow_data:all:0.1 >/dev/null
    edited job new 'def moved: sub("^(?<f>.*)\\((?<n>[0-9]+)\\)"; "/ci/7/\(.f)(\(.n | tonumber + 5))");
        if .kind == "compute" then .name |= ("Cijk_" + (explode | reverse | implode)) elif .kind == "python" then .name |= moved else . end
        | if .site then .site |= moved else . end'
    compared old.ndjson new.ndjson --dfg
    same "$(named '[.name_before // .site, .why]')" \
        '["gemm_tn","each call is longer"] ["/ci/7/train.py(57): next_batch","each call is longer"]'
    same "$(pick dfg_node .name <got)" ''
}

@test "another vendor, other numbers of ranks and steps, and one rank" {
    summarized old
    summarized other --format ascend --ranks 2 --steps 8 --seed 2 --scale attention_forward=2
    compared old.ndjson other.ndjson
    same "$(first '[.name, .rank]')" '["attention_forward",null]'
    same "$(named 'select(.why == "new" or .why == "gone")')" ''
    has "$(notes)" 'ranks differs: 4 before, 2 in this run'
    has "$(notes)" 'steps differs: 6 before, 8 in this run'

    summarized one --ranks 1
    summarized two --ranks 1 --seed 2 --scale gemm_nt=2
    compared one.ndjson two.ndjson
    same "$(named '[.name, .rank]')" '["gemm_nt",null]'
}

# host_job SECOND_OPERATORS_TIME: six steps of a job with no device
host_job() {
    local step at length=$((3000000 + $1))
    for step in 1 2 3 4 5 6; do
        at=$((step * length))
        span step step "$at" "$length" "\"step\":$step,\"tid\":1"
        span op matmul "$at" 3000000 "\"step\":$step,\"tid\":1"
        span op softmax $((at + 3000000)) "$1" "\"step\":$step,\"tid\":1"
    done | trace-summarize
}

@test "a job with no device is compared by its operators" {
    compared <(host_job 1000000) <(host_job 2500000)
    same "$(named '[.kind, .name, .before, .after]')" '["compute","softmax",1000000,2500000]'
}

@test "two runs that share no work get a message and no list" {
    summarized old
    compared old.ndjson <(host_job 1000000)
    same "$(pick comparison .comparable <got)$(named .name)" false
    has "$(trace-write --to summary got)" 'not the same job'
}

@test "summaries with no graph are compared by their sums, and a note says so" {
    summarized old
    summarized new --seed 2 --scale gemm_tn=1.5 --fault slow_data:1:0.05
    compared <(grep -v '"rank_graph"' old.ndjson) new.ndjson
    same "$(pick comparison '[.change, .basis]' <got)" '["slower","sums"]'
    same "$(named '[.name // .site, .rank]')" '["gemm_tn",null] ["train.py(52): next_batch",1]'
    has "$(notes)" 'the earlier run hold no critical path'
}

@test "a missing run, a run with no steps, a cut digest and a bare limit are refused" {
    summarized old
    fails 2 'name the earlier run' trace-compare old.ndjson
    fails 2 'such as 5%' trace-compare --fail-above 0.05 old.ndjson old.ndjson
    fails 1 'the input: has no summary of a step' trace-compare --against old.ndjson </dev/null
    fails 1 'old: is no folder of results' trace-compare old old.ndjson
    fails 1 'nowhere' trace-compare nowhere old.ndjson

    trace-analyze -o base old >/dev/null
    head -n 5 base/ranks/digest >short
    fails 1 'short: its digest has 4 run_work records' trace-compare short base
}

@test "trace-analyze leads with the comparison, and profiles, a folder and summaries give the same" {
    summarized old
    summarized new --seed 2 --scale gemm_tn=1.5
    trace-analyze -o base old >/dev/null
    touch stamp

    trace-analyze -o from-profiles --against old new >said
    has "$(head -n 1 said)" 'Slower than the earlier run'
    run -1 grep 'nothing holds' said
    has "$(head -n 1 from-profiles/differences.csv)" 'type,before,after,delta'

    trace-analyze -o from-folder --against base new >/dev/null
    cmp from-profiles/differences.ndjson from-folder/differences.ndjson
    trace-compare --against old.ndjson <new.ndjson | cmp - from-folder/differences.ndjson
    trace-compare base/ranks/digest from-folder | cmp - from-folder/differences.ndjson
    same "$(find old base -newer stamp)" ''

    touch stamp
    trace-analyze -o from-profiles --against old new | cmp - said
    same "$(find from-profiles -name '*.ndjson' -newer stamp)" ''
}

@test "the gate holds on a second run, and the results follow the baseline" {
    trace-synth -o old --ranks 2
    trace-synth -o new --ranks 2 --seed 2 --scale gemm_tn=1.5
    trace-analyze -o base old >/dev/null
    fails 3 'allows 5%' trace-analyze -o made --against base --fail-above 5% new
    fails 3 'allows 5%' trace-analyze -o made --against base --fail-above 5% --if-changed new
    same "$(<out)" ''
    trace-analyze -o made --against base --fail-above 50% new >/dev/null

    trace-analyze -o base new >/dev/null
    trace-analyze -o made --against base --fail-above 5% new >/dev/null
    same "$(pick comparison .delta <made/differences.ndjson)" 0

    trace-analyze -o made new >/dev/null
    [[ ! -e made/differences.ndjson && ! -e made/differences.csv ]]
}

@test "the earlier run is never replaced, and one that cannot be read is no pass" {
    trace-synth -o old --ranks 2
    trace-analyze -o base old >/dev/null
    fails 2 'would be replaced' trace-analyze -o base --against base old
    fails 2 'among the earlier profiles' trace-analyze -o old --against old old
    fails 2 'needs --against' trace-analyze -o made --fail-above 5% old
    fails 1 'nowhere: there is no such' trace-analyze -o made --against nowhere old
    [[ ! -e made ]]

    cp -R old cut
    truncate -s 20000 "$(find cut -name '*.json' | sort | tail -n 1)"
    fails 1 'that was in the earlier run' trace-analyze -o made --against cut old
    has "$(<out)" 'Not all profiles of the earlier run'

    mkdir empty
    fails 1 'found no profile' trace-analyze -o made --against empty old
}

@test "the recipe for CI in trace-analyze(1) keeps a baseline, and fails a slower change" {
    literal_blocks "$ROOT/man/trace-analyze.1" DESCRIPTION
    recipe=$(grep -l BRANCH block*)
    mkdir ci && cd ci
    # ci_run STATUS BRANCH OPTION...
    ci_run() {
        rm -rf profiles
        trace-synth -o profiles --ranks 2 "${@:3}"
        BRANCH=$2 run "-$1" sh "../$recipe"
    }

    ci_run 0 main
    ci_run 0 topic --seed 2
    ci_run 3 topic --seed 3 --scale gemm_tn=1.5
    has "$output" gemm_tn
    ci_run 0 main --seed 4
}
