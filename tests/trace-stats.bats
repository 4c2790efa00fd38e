#!/usr/bin/env bats
load helpers

spans() {
    span python f 0 100 '"tid":1,"step":1'
    span op a 10 30 '"tid":1,"step":1'
    span op b 20 10 '"tid":1,"step":1'
    span op a 50 10 '"tid":1,"step":2'
    span op a 0 7 '"tid":1,"rank":1'
    span compute k 20 50 '"tid":1,"core":"AI_CORE","shapes":[[2,3]]'
    printf '{"type":"counter","name":"AI Core Freq","ts":%s,"value":%s}\n' 30 1000 0 1800 40 1400
}

@test "longest first, with own time and quantiles, and ranks apart" {
    same "$(spans | trace-stats --kind op,python | pick stat '[.rank, .name, .count, .total, .own, .share, .min, .p25, .median, .max]')" \
        '[0,"f",1,100,60,0.6667,100,100,100,100] [0,"a",2,40,30,0.2667,10,15,20,30] [0,"b",1,10,10,0.0667,10,10,10,10] [1,"a",1,7,7,1,7,7,7,7]'
    same "$(spans | trace-stats --kind python | pick stat .own)" 60
    same "$(spans | trace-stats --by kind --all-ranks --top 2 | pick stat '[.rank, .kind, .total]')" '[null,"python",100] [null,"op",57]'
}

@test "counters get a mean over time" {
    same "$(spans | trace-stats --name Freq | pick stat '[.min, .max, .mean]')" '[1000,1800,1600]'
}

@test "--list finds spans by any filter" {
    found() { spans | trace-stats --list "$@" | pick span '.name + "@\(.ts)"'; }
    same "$(found --core CORE) $(found --shapes '2,3') $(found --rank 1-3) $(found --step 2)" '"k@20" "k@20" "a@0" "a@50"'
    same "$(found --kind op --from 35 --until 50)" '"a@10"'
    fails 2 "'kernel' is not a kind" trace-stats --kind kernel /dev/null
}

@test "--from and --until count from the start of a step or of the profile, in any order of records" {
    {
        span compute early 1010 10 '"step":1'
        span compute late 1060 10 '"step":1'
        span compute late 1170 10 '"step":2'
        span op ahead 1090 5 '"step":2'
        span step step 1100 100 '"step":2'
        span op loose 1000 5
        span compute other 5000 10 '"step":1,"rank":1'
    } >records
    found() { trace-stats --list --kind compute,op "$@" <records | pick span '.name + "@\(.ts)"'; }

    same "$(found --from step+50 --until step+75)" '"late@1060" "late@1170"'
    same "$(found --until step+1)" '"early@1010" "ahead@1090" "other@5000"'
    same "$(found --until start+0.011us)" '"early@1010" "loose@1000" "other@5000"'
    same "$(found --from start+100 --until 2000)" '"late@1170"'
    same "$(trace-stats --from step+50 --kind compute --pass records | jq -sc 'map(.type) | [length, last]')" '[8,"stat"]'

    jq -c '.ts += 7000' records >later
    same "$(trace-stats --from start+50 --name late --against later records | pick change '[.name, .change]')" '["late","too_few"]'
    fails 2 'step+1.5ms' trace-stats --from stop+1 records
}

@test "--against calls a change only across tiers" {
    run_of() { for dur in "${@:2}"; do span compute "$1" 0 "$dur"; done; }
    { run_of noisy 10 20 30 40 && run_of grew 10 11 12 13 && run_of gone 1 && run_of rare 5; } >before
    { run_of noisy 15 25 35 45 && run_of grew 20 21 22 23 && run_of rare 50; } >after
    same "$(trace-stats --against before after | pick change '[.name, .change, .effect]')" '["grew","slower",40] ["gone","gone",-1] ["rare","too_few",45] ["noisy","same",20]'
}

# calls NAME STEPS DUR...: a call of each duration in each of the steps, which lie a second apart
calls() {
    local step dur
    for step in $(seq "$2"); do
        for dur in "${@:3}"; do span compute "$1" $((step * 1000000000)) $((dur + step)) "\"step\":$step"; done
    done
}

@test "--against counts a step's calls and time, in runs of any length" {
    { calls twice 4 1000 && calls sixfold 4 1000 && calls halved 4 1000 1000 && calls tail 4 100 100 100 100 9000 && calls steady 4 1000; } >before
    { calls twice 8 1000 1000 && calls sixfold 8 500{,,,,,,,,,,,} && calls halved 8 1000 && calls tail 8 100 100 100 100 18000 && calls steady 8 1000; } >after
    trace-stats --against before after >out
    same "$(pick change '[.name, .change, .count_per_step_before, .count_per_step]' <out)" \
        '["tail","slower",5,5] ["sixfold","more_calls",1,12] ["twice","more_calls",1,2] ["halved","fewer_calls",2,1] ["steady","same",1,1]'
    same "$(pick change 'select(.name == "sixfold") | [.median, .total_per_step_before, .total_per_step]' <out)" '[505,1003,6054]'
}

@test "--against: a step without the group counts, and a quicker call does not hide a longer total" {
    { calls other 4 1 && calls rare 1 1000 && calls uneven 4 1000 1000 1000 1000 1000; } >before
    { calls other 4 1 && calls rare 1 1000 && calls uneven 4 500 500 500 500 30000; } >after
    same "$(trace-stats --name 'rare|uneven' --against before after | pick change '[.name, .change, .count_per_step]')" \
        '["uneven","mixed",5] ["rare","too_few",0.25]'
}

@test "--against finds no change between healthy runs" {
    for seed in 1 2; do
        trace-synth -o job$seed --ranks 4 --seed $seed >/dev/null
        trace-read job$seed >run$seed
    done
    same "$(trace-stats --against run1 run2 | jq -r 'select(.type == "change" and .change != "too_few") | .change' | sort -u)" same
}

@test "a critical path is grouped and filtered as spans are" {
    printf '{"type":"path","step":%s,"rank":%s,"ts":%s,"dur":%s,"kind":"%s","site":"%s"}\n' \
        1 0 0 10 host a.py 1 0 10 60 compute a.py 1 1 70 5 idle b.py 2 1 75 25 host b.py >path
    same "$(trace-stats --by kind --all-ranks path | pick stat '[.kind, .total, .own, .share]')" '["compute",60,60,0.6] ["host",35,35,0.35] ["idle",5,5,0.05]'
    same "$(trace-stats --by site --kind host,idle --step 1 path | pick stat '[.rank, .site, .total]')" '[0,"a.py",10] [1,"b.py",5]'
    warns "counted twice" trace-stats --by kind path <(spans)
}

@test "a field that no record has is named" {
    warns "none of the chosen records has a field 'nmae'" trace-stats --by kind,nmae <(spans)
    same "$(spans | trace-stats --strict --by rank,core --top 1 | pick stat .total)" 150
}
