#!/usr/bin/env bats
# The verdict as its user reads it: on one screen, and as Markdown.
# shellcheck disable=SC2016,SC2154,SC2317 # backticks are Markdown; `steps` sets its variables and calls `step`
load helpers
load steps_by_hand

# entry TYPE FIX SHARE [FIELDS]: of a step of 100 ms
entry() {
    jq -nc --arg type "$1" --argjson fix "$2" --argjson share "$3" --argjson more "{${4:-}}" \
        '{$type, cause: "cause_\($fix)", $fix, $share, lost: ($share * 1e8 | round), gain: ($share * 1e8 | round),
          summary: "Entry \($fix) is slow. More on \($fix).", advice: "Change \($fix). Then check \($fix).",
          site: "model.py(\($fix)): forward"} + $more'
}

job() {
    echo '{"type":"job","ranks":1,"steps":5,"wall":100000000,"computing":90000000,"exposed":0,"idle":10000000'"${1:+,$1}}"
}

# 4 ms of a forward GEMM and 2 ms of a backward elementwise kernel, whose names tell neither
classed_step() {
    kernel 10 20 4000 '"class":"gemm","phase":"forward"'
    kernel 30 4020 2000 '"class":"elementwise","phase":"backward"'
}

@test "the plan has the findings, then the opportunities of 3% or more, then the step after all" {
    {
        entry finding 1 0.2
        entry opportunity 2 0.1
        entry opportunity 3 0 '"gain":5000000'
        entry opportunity 4 0.02
        job '"after_fixes":80000000,"after_tuning":63000000'
    } | trace-write --to summary >screen
    same "$(grep -oE '^([0-9]\. Entry [0-9]|The opportunity.*|After.*|A step takes)' screen)" '1. Entry 1
2. Entry 2
3. Entry 3
The opportunity records have 1 more.
After all these fixes, a step would take about 63.0 ms in place of 100 ms.
A step takes'
    has "$(<screen)" 'Gain:  about 5.00 ms a step, or 5%, after earlier fixes; alone 0 ns (cause_3)'
    has "$(<screen)" 'Where: model.py(2): forward'
}

@test "a finding that costs more than its fix gains does not promise that cost for the fix alone" {
    { entry finding 1 0.2 '"gain":5000000' && job '"after_fixes":95000000'; } >verdict
    has "$(trace-write --to summary verdict)" 'Gain:  5.00 ms a step, or 5%; the fault costs 20.0 ms (cause_1)'
}

@test "opportunities too small to show are not in the promised step" {
    { entry finding 1 0.2 && entry opportunity 2 0.02 && job '"after_fixes":80000000,"after_tuning":78000000'; } >verdict
    has "$(trace-write --to summary verdict)" 'After this fix, a step would take 80.0 ms in'
}

@test "a full screen loses rows of the path first, and Markdown keeps them" {
    {
        for fix in 1 2 3 4 5 6; do entry opportunity "$fix" 0.1; done
        job '"after_tuning":50000000'
        for by in kernel operator line; do
            for n in 1 2 3; do echo '{"type":"path_part","by":"'$by'","name":"'$by$n'","dur":1000,"share":0.1}'; done
        done
    } >verdict
    trace-write --to summary verdict >screen
    (($(wc -l <screen) <= 38))
    has "$(<screen)" 'Then check 5.'
    has "$(<screen)" line1
    [[ $(<screen) != *line3* ]]
    has "$(trace-write --to markdown verdict)" line3
}

@test "nothing that limits the verdict is left out, however much there is" {
    {
        for fix in 1 2 3 4 5 6 7; do entry finding "$fix" 0.1; done
        entry finding null 0.1 '"limits_verdict":true,"gain":null'
        for n in 1 2 3 4 5 6 7 8; do echo '{"type":"note","summary":"Limit '$n'.","limits_verdict":true}'; done
        echo '{"type":"note","summary":"An aside."}'
    } | trace-write --to summary >screen
    has "$(<screen)" '  - Entry null is slow.'
    has "$(<screen)" 'And 1 more, in the finding records.'
    has "$(<screen)" 'Limit 8.'
    has "$(<screen)" 'And 1 more, in the note records.'
}

@test "a path is cut at its start, and a kernel loses its namespaces before its end" {
    long=$(printf 'folder/%.0s' {1..20})
    {
        entry finding 1 0.2 '"site":"'"$long"'model.py(7): forward"'
        echo '{"type":"path_part","by":"kernel","dur":1,"share":0.5,"name":"void at::native::(anonymous namespace)::some_kernel<4, at::native::detail::MulFunctor<float> >(int)"}'
    } | trace-write --to summary >screen
    grep -q 'Where: ….*/folder/model.py(7): forward$' screen
    has "$(<screen)" '  some_kernel<4, MulFunctor<float> >(int)'
    same "$(jq -Rs 'split("\n") | map(length) | max' screen)" 100
}

@test "a long name in a sentence loses its wrapper and its namespaces" {
    step() {
        span op 'autograd::engine::evaluate_function: torch::autograd::AccumulateGrad' "$at" 9000000 "$own,\"tid\":1"
        kernel 8900 8920 1000
    }
    has "$(steps 5 10000000 step | trace-summarize | trace-diagnose | pick finding .summary)" 'of all AccumulateGrad'
}

@test "the step is given by class and by phase, and so is the path" {
    steps 5 6020000 classed_step | trace-summarize >summary
    trace-diagnose summary >verdict
    same "$(pick kernel_time '[.by, .name, .dur]' <verdict)" \
        '["class","gemm",4000000] ["class","elementwise",2000000] ["phase","forward",4000000] ["phase","backward",2000000]'
    same "$(pick path_part 'select(.by == "class") | .name' <verdict)" '"gemm" "elementwise"'
    has "$(trace-write --to summary verdict)" 'by class: gemm 67%, elementwise 33%'
    has "$(trace-write --to summary verdict)" 'by phase: forward 67%, backward 33%'
    same "$(trace-replay --path summary | pick path 'select(.step == 2 and .class) | [.class, .phase]')" \
        '["gemm","forward"] ["elementwise","backward"]'
}

@test "the MFU comes with what it could not count, and is not made up" {
    mfu() {
        { job && echo '{"type":"utilization","dur":100,"no_flops":25,'"$1}"; } | trace-write --to summary | grep MFU
    }
    has "$(mfu '"tflops":400,"of_peak":0.4')" 'MFU: 40.0% (400 TFLOP/s); 25% of kernel time has no FLOP count'
    has "$(mfu '"tflops":400')" 'MFU: not known'
    has "$(mfu '"tflops":0,"of_peak":0')" 'MFU: not known'
}

@test "a what-if can name a class or a phase, in spans and in summaries" {
    gain() {
        trace-replay --scale "$1" "$2" | pick replay 'select(.step == null) | .gain / 1e6 | round'
    }
    steps 5 6020000 classed_step >spans
    trace-summarize spans >summary
    for input in spans summary; do
        same "$(gain gemm=0.5 $input)" 2
        same "$(gain class:elementwise=0.5 $input)" 1
        same "$(gain phase:forward=0.25 $input)" 3
        same "$(gain '^k$=0.5' $input)" 3
    done
    warns 'matches nothing' trace-replay --scale forward=0.5 spans
    fails 2 'one of gemm, attention' trace-replay --scale class:gem=0.5 spans
}

@test "other records make tables in Markdown" {
    { span compute k 0 1500 && span compute l 0 2000000; } >spans
    same "$(trace-write --to markdown --fields name,dur spans)" '| name | dur |
|---|--:|
| k | 1.50 µs |
| l | 2.00 ms |'
    { job && entry finding 1 0.2; } >verdict
    same "$(trace-write --to markdown --type finding --fields cause verdict | tail -n 1)" '| cause_1 |'
    warns 'no records' trace-write --to markdown </dev/null
}

@test "users' text stays text in Markdown" {
    cell() {
        jq -nc --arg name "$1" '{type: "row", $name}' | trace-write --to markdown | tail -n +3
    }
    same "$(cell 'a|b')" '| `a\|b` |'
    same "$(cell 'x`y``z')" '| ``` x`y``z ``` |'
    same "$(cell '[a](b) <img> @all, #1 __init__ a_b')" '| `[a](b)` `<img>` `@all`, `#1` `__init__` a_b |'
    same "$(cell $'one\n\n# two http://x.y')" '| one `#` two `http://x.y` |'

    entry finding 1 0.2 '"summary":"- a\n<b>","site":"`x`\n@y","dig":"```\nls"' | trace-write --to markdown >text
    same "$(head -n 1 text)" '1. `-` a `<b>`'
    has "$(<text)" '**Where:** `` `x` @y ``'
    same "$(tail -n 3 text)" $'``````sh\n``` ls\n``````'
}

@test "a comparison gives a kernel's name as code, and its class" {
    {
        echo '{"type":"comparison","summary":"Slower."}'
        echo '{"type":"difference","name":"f<a, b>","summary":"f<a, b>","class":"gemm","why":"more calls","delta":1000,"before":1000,"after":2000}'
    } | trace-write --to markdown >text
    same "$(tail -n 2 text)" '- **+1.00 µs** `f<a, b>`
  - more calls: 1.00 µs -> 2.00 µs a step; class gemm'
}

@test "OUT/verdict.md has the verdict and the comparison, and replaces no file of the user's" {
    trace-synth -o old --ranks 2 >/dev/null
    trace-synth -o new --ranks 2 --fault slow_compute:1:2 >/dev/null
    trace-analyze -o out new >/dev/null
    has "$(<out/verdict.md)" '   - **Gain:** '
    trace-analyze -o out --against old new >/dev/null
    has "$(<out/verdict.md)" 'This run by itself:'
    grep -q '^- \*\*+' out/verdict.md

    mkdir mine
    echo notes >mine/verdict.md
    run -1 trace-analyze -o mine new
    has "$output" verdict.md
    same "$(<mine/verdict.md)" notes
}
