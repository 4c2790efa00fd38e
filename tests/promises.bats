#!/usr/bin/env bats
# What the verdict may promise, and advice that fits the profile.
# shellcheck disable=SC2153,SC2154,SC2317 # `steps` sets its variables, and calls the function that a test defines
load helpers
load steps_by_hand

@test "idle time with no known cause has no gain, comes last, and limits the verdict" {
    step() {
        span python 'train.py(3): log' "$at" 2000000 "$own,\"tid\":1"
        kernel 2000 2010 1000
        kernel 2100 8000 1990
        span runtime sync $((at + 2200000)) 7800000 "$own,\"tid\":1,\"role\":\"sync\""
    }
    steps 5 10000000 step | trace-summarize | trace-diagnose >verdict
    same "$(pick finding '[.cause, .fix, .gain != null, .limits_verdict]' <verdict)" \
        '["slow_dispatch",1,true,false] ["unexplained_idle",null,false,true]'
    same "$(pick job '.after_fixes / 1e6 | round' <verdict)" 8
    has "$(trace-write --to summary verdict)" 'After fix 1, a step would take at best'
}

@test "communication that may be waiting for a missing rank is promised no gain" {
    judged . --ranks 4 --only 0 --fault slow_compute:2:2
    same "$(pick finding '[.cause, .gain, .limits_verdict]' <verdict)" '["exposed_communication",null,true]'
}

@test "a loader that idles the device longer than the dispatch does comes first, and no gain is above its cost" {
    step() {
        span annotation DataLoader "$at" 6000000 "$own,\"tid\":1,\"role\":\"data\""
        span python 'train.py(3): forward' $((at + 6000000)) 9000000 "$own,\"tid\":1"
        for i in 0 1 2 3 4 5 6 7 8; do kernel $((6300 + i * 1000)) $((6310 + i * 1000)) 680; done
    }
    steps 5 15000000 step | trace-summarize | trace-diagnose >verdict
    same "$(pick finding '[.cause, .fix, (.lost / 1e6 | round), .gain <= .lost]' <verdict)" \
        '["slow_data",1,6,true] ["slow_dispatch",2,3,true]'
    same "$(pick finding '.summary | test("%")' <verdict)" 'false false'
}

@test "copies from pinned memory get their bytes and bandwidth, and no advice to pin them" {
    step() {
        span runtime copy "$at" 5000 "$own,\"tid\":1,\"role\":\"transfer\",\"direction\":\"to_device\""
        span copy c $((at + 10000)) 8000000 \
            "$own,\"tid\":7,\"launch\":$at,\"size\":200000000,\"direction\":\"to_device\",\"host_memory\":\"$1\""
        kernel 100 8010 1980
        span runtime sync $((at + 200000)) 9795000 "$own,\"tid\":1,\"role\":\"sync\""
    }
    steps 5 10000000 step pinned | trace-summarize | trace-diagnose >verdict
    has "$(pick finding .summary <verdict)" '200 MB a step to and from pinned memory, at 25 GB/s'
    same "$(pick finding '[.cause, (.advice | test("pinned"))]' <verdict)" '["sync_copy",false]'

    steps 5 10000000 step pageable | trace-summarize | trace-diagnose >verdict
    has "$(pick finding .advice <verdict)" 'from pinned memory'
}

@test "a job that runs in graphs is not told to capture one" {
    step() {
        span python 'model.py(3): forward' "$at" 10000000 "$own,\"tid\":1"
        for i in 0 1 2 3 4 5 6 7 8 9; do
            span op aten::mul $((at + i * 1000000 + 100000)) 850000 "$own,\"tid\":1"
            kernel $((i * 1000 + 900)) $((i * 1000 + 910)) 80 "\"in_graph\":$1"
        done
    }
    steps 5 10000000 step false | trace-summarize | trace-diagnose >verdict
    has "$(pick finding .advice <verdict)" 'captured graph'
    steps 5 10000000 step true | trace-summarize | trace-diagnose >verdict
    has "$(pick finding .advice <verdict)" 'in graphs already'
}

@test "a device that idles in one step only is no all-clear" {
    step() {
        local pause=$((step == 3 ? 9000 : 10))
        span python 'train.py(3): log' "$at" $((pause * 1000)) "$own,\"tid\":1"
        kernel "$pause" $((pause + 10)) $((9980 - pause))
    }
    steps 6 10000000 step | trace-summarize | trace-diagnose >verdict
    same "$(pick finding .cause <verdict)$(pick note 'select(.limits_verdict).cause' <verdict)" '"idle_device"'
}

@test "stalls that rotate are found though they strike another line each time" {
    judged . --ranks 4 --steps 10 --fault scattered_stalls:rotating
    same "$(pick finding '[.cause, .rank, .rotating, .site]' <verdict)" '["slow_dispatch",null,true,null]'
}

@test "a rank that idles longest in every step is named, though no line stands out" {
    step() {
        local idle=$((RANK == 2 ? 3400 + step * 300 : 1500 + (RANK * 7 + step * 5) % 11 * 100)) line
        for line in 0 1 2 3; do
            span python "train.py($line): f$line" $((at + line * idle * 250)) $((idle * 250)) "$own,\"tid\":1"
        done
        kernel $idle $((idle + 10)) 5000
        span comm r $((at + (idle + 5010) * 1000)) $(((9000 + step * 300 - idle - 5010) * 1000)) \
            "$own,\"tid\":7,\"launch\":$((at + (idle + 20) * 1000)),\"operation\":\"all_reduce\",\"group_size\":4,\"seq\":$step"
        span runtime sync $((at + (idle + 30) * 1000)) $(((9005 + step * 300 - idle - 30) * 1000)) "$own,\"tid\":1,\"role\":\"sync\""
    }
    for rank in 0 1 2 3; do RANK=$rank steps 3 10000000 step; done | trace-summarize | trace-diagnose >verdict
    same "$(pick finding 'select(.rank) | [.rank, .cause]' <verdict)" '[2,"slow_dispatch"]'
}

@test "a faster host does not start a device that was still busy with work that the profile lacks" {
    local at=0 own='"rank":0,"step":0'
    {
        span step 'ProfilerStep#0' 0 30000000 "$own,\"tid\":1"
        span python 'train.py(1): forward' 0 30000000 "$own,\"tid\":1"
        kernel 100 20000 5000
        kernel 15000 25000 5000
    } | trace-replay --scale '.=0.2' >replayed
    same "$(pick replay 'select(.step == null) | .predicted >= 2000000' <replayed)" true
}
