#!/usr/bin/env bats
# The verdict finds the same faults in the same way on a device and on the CPU.
# shellcheck disable=SC2153,SC2154,SC2317 # `steps` sets its variables, and calls the function that a test defines
load helpers
load steps_by_hand

# work START LENGTH NAME SHAPE [FRAME]: in microseconds; a kernel, or with ON=cpu an operator
work() {
    local site=${5:-'train.py(9): forward'} shapes="\"shapes\":[[$4]]"
    span python "$site" $((at + $1 * 1000)) $(($2 * 1000)) "$own,\"tid\":1"
    if [[ $ON == cpu ]]; then
        span op "$3" $((at + $1 * 1000)) $(($2 * 1000)) "$own,\"tid\":1,$shapes"
    else
        span runtime launch $((at + $1 * 1000)) 2000 "$own,\"tid\":1"
        span compute "$3" $((at + $1 * 1000 + 5000)) $(($2 * 1000 - 5000)) \
            "$own,\"tid\":7,\"launch\":$((at + $1 * 1000)),\"site\":\"$site\",$shapes"
        span runtime sync $((at + $1 * 1000 + 3000)) $(($2 * 1000 - 3000)) "$own,\"tid\":1,\"role\":\"sync\""
    fi
}

# reduce START END NUMBER [BYTES]: an all-reduce of both ranks, for which the host waits
reduce() {
    local start=$((at + $1 * 1000)) length=$((($2 - $1) * 1000)) site='train.py(20): average'
    local fields="$own,\"tid\":8,\"launch\":$start,\"operation\":\"all_reduce\",\"group_size\":2,\"seq\":$((step * 100 + $3))"
    fields+=",\"size\":${4:-100000000},\"site\":\"$site\""
    span python "$site" $start $length "$own,\"tid\":1"
    if [[ $ON == cpu ]]; then
        span comm r $start $length "$fields,\"core\":\"host\""
        span python '<built-in method wait>' $((start + 1000)) $((length - 1000)) "$own,\"tid\":1,\"role\":\"wait\""
    else
        span runtime launch $start 1000 "$own,\"tid\":1"
        span comm r $start $length "$fields"
        span runtime sync $((start + 2000)) $((length - 2000)) "$own,\"tid\":1,\"role\":\"sync\""
    fi
}

# on_both LENGTH FUNCTION EXPRESSION WANTED: two ranks, six steps, and what the expression gives for the findings
on_both() {
    for ON in device cpu; do
        for rank in 0 1; do RANK=$rank steps 6 $(($1 * 1000)) "$2"; done | trace-summarize | trace-diagnose >verdict
        same "$ON: $(pick finding "$3" <verdict)" "$ON: $4"
    done
}

@test "work that only one rank runs is named by its frame, and goes" {
    step() {
        work 0 10000 mm 64
        ((RANK == 0)) || work 10000 6000 sort 64 'train.py(40): rank_outliers'
        reduce $((RANK ? 16000 : 10000)) 16500 1
    }
    on_both 16500 step '[.cause, .rank, .site, (.gain / 1e6 | round)]' '["load_imbalance",1,"train.py(40): rank_outliers",6]'
}

@test "uneven work is shared out, so half of it is gained" {
    step() {
        work 0 $((RANK ? 16000 : 10000)) mm $((RANK ? 160 : 100))
        reduce $((RANK ? 16000 : 10000)) 16500 1
    }
    on_both 16500 step '[.cause, .rank, (.lost, .gain | . / 1e6 | round)]' '["load_imbalance",1,6,3]'
}

@test "many small collectives from one line are a finding with that line" {
    step() {
        work 0 16000 mm 64
        for ((i = 0; i < 20; i++)); do reduce $((16000 + i * 200)) $((16200 + i * 200)) "$i" 4096; done
    }
    on_both 20000 step '[.cause, .site, .evidence.calls, (.lost / 1e6 | round)]' '["exposed_communication","train.py(20): average",20,4]'
}

@test "advice follows what the frame does, and there is none where that is not known" {
    step() {
        work 0 10000 mm 64
        if ((RANK)); then
            span python 'train.py(50): report' $((at + 10000000)) 6000000 "$own,\"tid\":1"
            [[ -z $call ]] || span python "$call" $((at + 10010000)) 5900000 "$own,\"tid\":1"
        fi
        reduce $((RANK ? 16000 : 10000)) 16500 1
    }
    call='subprocess.py(500): run' on_both 16500 step '[.cause, .site, (.advice | test("program"))]' '["slow_dispatch","train.py(50): report",true]'
    call='' on_both 16500 step '[.cause, .site, .advice]' '["slow_dispatch","train.py(50): report",null]'
}

@test "the cost of recording stacks is no finding" {
    trace-synth -o job --ranks 2 --fault slow_dispatch:all:0.4 >/dev/null
    trace-read job | trace-summarize >summaries
    same "$(trace-diagnose summaries | pick finding .cause)" '"slow_dispatch"'

    jq -c 'if .type == "rank_step" then .python_calls = (.idle_python / 2000 | floor) else . end' summaries | trace-diagnose >verdict
    same "$(pick finding .cause <verdict)" ''
    has "$(pick note .cause <verdict)" profiler_cost
}

@test "a machine on which the same work takes any time gives no all-clear" {
    step() {
        local length=$((step % 2 ? 16000 : 8000))
        work 0 "$length" mm 64
        reduce "$length" 16500 1
    }
    for rank in 0 1; do RANK=$rank ON=cpu steps 8 17000000 step; done | trace-summarize | trace-diagnose >verdict
    same "$(pick note 'select(.cause == "unsteady") | [.limits_verdict, .evidence.spread]' <verdict)" '[true,2]'
}

@test "the rank with the longest turns is not named beside the rotation" {
    step() {
        local pause=$(((step + RANK) % 2 ? 10 : 4000 + RANK * 3000))
        span python 'train.py(46): free_memory' "$at" $((pause * 1000)) "$own,\"tid\":1"
        work "$pause" 10000 mm 64
        reduce $((pause + 10000)) 17500 1
    }
    on_both 17500 step '[.rank, .rotating, .site]' '[null,true,"train.py(46): free_memory"]'
}

@test "a stall on top of a fault is not part of its gain" {
    step() {
        local pause=$((RANK ? 6000 : 10)) stall=$((RANK && step == 3 ? 4800 : 10))
        span python 'train.py(80): log' "$at" $((pause * 1000)) "$own,\"tid\":1"
        span python 'train.py(90): other' $((at + pause * 1000)) $((stall * 1000)) "$own,\"tid\":1"
        work $((pause + stall)) 10000 mm 64
        reduce $((pause + stall + 10000)) $((step == 3 ? 21300 : 16500)) 1
    }
    on_both 21300 step 'select(.rank) | [.rank, (.lost / 1e5 | round)]' '[1,60]'
}
