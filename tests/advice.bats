#!/usr/bin/env bats
# From the savings in a summary to the plan. The rules have tests of their own.
# shellcheck disable=SC2153,SC2154,SC2317 # `steps` sets its variables, and calls the function that a test defines
load helpers
load steps_by_hand

# A step of 10 ms: 6 ms in the operator `a`, and 4 ms in `b`.
busy_step() {
    kernel 0 10 5990 '"op":"a"'
    kernel 10 6000 4000 '"op":"b"'
    span runtime sync $((at + 20000)) 9980000 "$own,\"tid\":1,\"role\":\"sync\""
}

# proposed CAUSE SAVINGS
proposed() {
    printf '{"type":"rank_opportunity","rank":%s,"cause":"%s","summary":"Seen.","evidence":{"x":0.5},"savings":[%s]}\n' \
        "${RANK:-0}" "$1" "$2"
}

# In milliseconds.
plan() {
    pick opportunity '[.cause, .fix, (.lost, .gain | if . then . / 1e5 | round / 10 else . end)]' <verdict
}

tuned_step() {
    pick job '.after_tuning / 1e5 | round / 10' <verdict
}

@test "two fixes of the same work share it, and the larger comes first" {
    steps 5 10000000 busy_step | trace-summarize >summary
    { proposed small '["compute",0.25,"a",""]' && proposed large '["compute",0.5,"a",""]'; } >>summary
    trace-diagnose summary >verdict

    same "$(plan)" '["large",1,3,3] ["small",2,1.5,0.7]'
    same "$(tuned_step)" 6.3
    same "$(pick opportunity '[.limits_verdict, .evidence.x]' <verdict)" '[true,0.5] [true,0.5]'
    has "$(pick job .headline <verdict)" 'about 37% shorter'
}

@test "a saving with no name is for the work that no other names" {
    { steps 5 10000000 busy_step | trace-summarize && proposed all '["compute",0.5,"a",""],["compute",0.25]'; } |
        trace-diagnose >verdict
    same "$(plan)" '["all",1,4,4]'
}

@test "a rule with no estimate has a record, no fix, and leaves the all-clear" {
    { steps 5 10000000 busy_step | trace-summarize && proposed unknown ''; } | trace-diagnose >verdict
    same "$(plan)" '["unknown",null,null,null]'
    same "$(pick job .after_tuning <verdict)" null
    has "$(pick job .headline <verdict)" 'nothing holds the job back'
}

@test "savings that make no sense are passed over" {
    steps 5 10000000 busy_step | trace-summarize >summary
    proposed odd '7,[],["compute"],["compute",-1],["compute",2,"a",""],["light",0.5],["compute",0.5,"b",""]' >>summary
    trace-diagnose summary >verdict
    same "$(plan)" '["odd",1,2,2]'
}

@test "opportunities stand after the findings, and go on from their plan" {
    step() {
        span annotation DataLoader "$at" 4000000 "$own,\"tid\":1,\"role\":\"data\""
        kernel 4000 4010 5990 '"op":"a"'
        span runtime sync $((at + 4020000)) 5980000 "$own,\"tid\":1,\"role\":\"sync\""
    }
    { steps 5 10000000 step | trace-summarize && proposed half '["compute",0.5,"a",""]'; } | trace-diagnose >verdict

    same "$(jq -r .type verdict | uniq | head -4 | xargs)" 'finding opportunity note job'
    same "$(plan)" '["half",2,3,3]'
    same "$(tuned_step)" 3
}

@test "a rank that gains alone gains the job nothing" {
    trace-synth -o job --ranks 2 >/dev/null
    trace-read job | trace-summarize >summary
    gain() { trace-diagnose summary | pick opportunity "select(.cause == \"half\") | $1"; }

    proposed half '["compute",0.5]' >>summary
    same "$(gain '.share < 0.03')" true
    RANK=1 proposed half '["compute",0.5]' >>summary
    same "$(gain '[.share > 0.2, .evidence.ranks]')" '[true,2]'
}

@test "trace-analyze and the pipe give one plan, and the page shows no all-clear above it" {
    step() {
        local inputs='"op":"aten::mm","shapes":[[4096,4096],[4096,4096]],"operands":{"dtypes":["float","float"]},"class":"gemm"'
        kernel 0 10 9990 "$inputs,\"op_ts\":$at"
        span runtime sync $((at + 20000)) 9980000 "$own,\"tid\":1,\"role\":\"sync\""
    }
    { echo '{"type":"source","hardware":"NVIDIA A100-SXM4-80GB"}' && steps 5 10000000 step; } >records.ndjson
    trace-summarize records.ndjson | trace-diagnose >verdict
    same "$(pick opportunity .cause <verdict)" '"full_precision"'

    trace-analyze -o result records.ndjson >screen
    same "$(pick opportunity '[.lost, .gain]' <result/findings.ndjson)" "$(pick opportunity '[.lost, .gain]' <verdict)"
    has "$(<result/report.html)" 'Fix 1: <code>full_precision'
    run -1 grep 'class="finding healthy"' result/report.html
}

@test "faster kernels gain no more than their host allows" {
    step() {
        span python 'train.py(3): forward' "$at" 8005000 "$own,\"tid\":1"
        for i in 0 1 2 3 4 5 6 7 8 9; do kernel $((i * 800)) $((10 + i * 999)) 999 '"op":"a"'; done
        span runtime sync $((at + 8005000)) 1995000 "$own,\"tid\":1,\"role\":\"sync\""
    }
    { steps 1 10000000 step | trace-summarize && proposed fast '["compute",0.9,"a",""]'; } | trace-diagnose >verdict
    same "$(tuned_step)" 7.3
}

@test "a gain that needs a host that takes no time is a bound" {
    step() {
        span python 'train.py(3): forward' "$at" 9300000 "$own,\"tid\":1"
        for i in 0 1 2 3 4 5 6 7 8 9; do kernel $((i * 1000)) $((10 + i * 1000)) 700 '"op":"a"'; done
    }
    steps 5 10000000 step | trace-summarize >summary
    proposed fast '["compute",0.9,"a",""]' >>summary
    trace-diagnose summary >verdict

    same "$(pick finding '[.cause, .gain_is_bound]' <verdict)" '["slow_dispatch",true]'
    same "$(pick opportunity '[.gain > 2 * .lost, .gain_is_bound]' <verdict)" '[true,true]'
}

@test "the verdict numbers the fixes as the records do, whatever it leaves out" {
    entry() {
        printf '{"type":"%s","cause":"%s","summary":"%s.","fix":%s,"gain":%s,"lost":%s,"share":%s}\n' "$1" "$2" "$2" "${@:3}"
    }
    {
        entry finding A 1 100 100 0.1 && entry finding B 1 100 100 0.1 && entry finding C null null 100 0.1
        entry opportunity D 2 10 10 0.01 && entry opportunity E 3 5 100 0.1 && entry opportunity F 4 5 100 0.1
        echo '{"type":"job","wall":1000,"after_fixes":900,"after_tuning":880}'
    } >verdict
    items() { trace-write --to "$1" verdict | grep -E '^[-0-9.) ]+[A-F]\.$' | xargs; }

    same "$(items summary)" '1. A. 1. B. - C. 3. E. 4. F.'
    same "$(items markdown)" '1. A. 1) B. - C. 3. E. 4. F.'
}
