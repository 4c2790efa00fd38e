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

@test "--against calls a change only across tiers" {
    run_of() { for dur in "${@:2}"; do span compute "$1" 0 "$dur"; done; }
    { run_of noisy 10 20 30 40 && run_of grew 10 11 12 13 && run_of gone 1 && run_of rare 5; } >before
    { run_of noisy 15 25 35 45 && run_of grew 20 21 22 23 && run_of rare 50; } >after
    same "$(trace-stats --against before after | pick change '[.name, .change, .effect]')" '["grew","slower",40] ["gone","gone",-1] ["rare","too_few",45] ["noisy","same",20]'
}
