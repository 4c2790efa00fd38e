#!/usr/bin/env bats
# A server's steps by phase and batch size.
load helpers

# serve STEP...: leaves the verdict on these steps, which run back to back on a device of 100 TFLOP/s and 1000 GB/s.
# A step is PHASE:REQUESTS:TOKENS:MS, and has one GEMM in $DTYPE of TOKENS x 10000 x 10000, which a graph launches in a decode.
serve() {
    local peaks=(--peak-tflops 100 --peak-gbps 1000)
    [[ ! ${DTYPE-} ]] || peaks=() # with one peak for all types, none is faster
    jq -nc --arg dtype "${DTYPE-c10::BFloat16}" '
        [$ARGS.positional[] | split(":") | {phase: .[0], requests: (.[1] | tonumber), tokens: (.[2] | tonumber), dur: (.[3] | tonumber * 1e6)}]
        as $steps | $steps | to_entries[] | .key as $step | .value | ($steps[:$step] | map(.dur) | add // 0) as $ts
        | ({type: "span", rank: 0, $step, $ts} + if .phase == "" then {} else {phase} end) as $span
        | (select($step == 0) | {type: "source", rank: 0, hardware: "NVIDIA H100 80GB HBM3"}),
          $span + {kind: "step", name: "step", dur, tid: 1, requests, tokens},
          $span + {kind: "runtime", name: "launch", dur: 5, tid: 1},
          $span + {kind: "compute", name: "gemm", class: "gemm", dur, tid: 7, launch: $ts, op_ts: $ts, op: "aten::mm",
                   in_graph: (.phase == "decode"), shapes: [[.tokens, 10000], [10000, 10000]], operands: {dtypes: [$dtype, $dtype]}}' \
        --args "$@" | trace-summarize "${peaks[@]}" | trace-diagnose >verdict
}

rows() { jq -c "select(.type == \"serving\") | $1" verdict | paste -sd ' '; }
screen() { trace-write --to "${1-summary}" <verdict | tr -s ' \n' ' '; }

@test "each phase and range of batch sizes has a row" {
    serve decode:3:3:2 decode:4:4:4 decode:4:4:3 prefill:1:1000:20 decode:5:5:5 mixed:6:300:10
    same "$(rows '[.phase, .batch_of, .min_batch, .max_batch, .steps, .median / 1e6, .graph_share]')" \
        '["prefill","tokens",513,1024,1,20,0] ["decode","requests",3,4,3,3,1] ["decode","requests",5,8,1,5,1] ["mixed","tokens",257,512,1,10,0]'
    same "$(rows .tokens_per_second)" '50000 1222.22 1000 30000'
    same "$(rows 'select(.max_batch == 4) | .p99')" 3980000
}

@test "the terminal and Markdown lead with the table" {
    serve decode:4:4:2 decode:4:4:2 prefill:1:1000:20 decode:5:5:5
    has "$(trace-write --to summary <verdict | head -n 1)" 'In graphs'
    has "$(screen)" 'decode 4 requests 2 2.00 ms 2.00 ms 2000 0% 100% 14%'
    has "$(screen)" 'Time per output token: 3.00 ms'
    has "$(screen markdown)" '| prefill | 1000 tokens | 1 | 20.0 ms | 20.0 ms | 50000 | 0% | 0% | 69% |'
}

@test "prefills hold up only the requests that are decoding" {
    serve decode:4:4:2 prefill:1:900:20 prefill:1:900:10 decode:6:6:2 mixed:7:900:12 decode:7:7:2
    has "$(screen)" 'hold up the decodes for 40.0 ms in all, and for up to 30.0 ms at a time'

    serve prefill:4:900:20 decode:4:4:2 prefill:4:900:20 decode:4:4:2
    same "$(rows .hold_up)" '0 null'
}

@test "a decode is held against the bandwidth, and a prefill against the FLOP/s" {
    serve decode:1:1:0.4 decode:1:1:0.4 prefill:1:1000:8 decode:1:1:0.4
    same "$(rows 'if .phase == "decode" then .mbu else .mfu end')" '0.25 0.5001'
    has "$(screen)" "A decode step reaches 50.0% of the memory's bandwidth"
}

@test "a decode of drafted tokens gives only a bound on the time per token" {
    serve decode:4:16:2 decode:4:16:2
    has "$(screen)" 'Time per output token: at most 2.00 ms'
}

@test "steps of an unknown phase have a row, and no time per token" {
    serve :4:0:2 :4:0:2
    same "$(rows '[.phase, .max_batch, .tokens_per_second]')" '[null,4,null]'
    [[ $(screen) != *'per output token'* ]]
}

@test "each phase has its own critical path" {
    serve decode:4:4:2 prefill:1:1000:20 decode:5:5:2
    same "$(jq -c 'select(.type == "path_part" and .by == "class") | [.phase, (.dur / 1e6 | round)]' verdict | paste -sd ' ')" \
        '["prefill",20] ["decode",2]'
}

@test "an opportunity names its phase, and its advice is for a server" {
    DTYPE=float serve decode:4:4:1 prefill:1:1000:50 decode:5:5:1
    same "$(jq -r 'select(.cause == "full_precision") | .phase' verdict)" prefill
    has "$(screen)" 'most in prefill steps (full_precision)'
    has "$(screen)" 'Serve the model in'
}

@test "many kinds of step fit one screen" {
    local steps=()
    for ((batch = 1; batch < 100000; batch *= 2)); do
        steps+=("decode:$batch:$batch:2" "prefill:1:$batch:3" "mixed:2:$batch:3")
    done
    serve "${steps[@]}"
    (($(trace-write --to summary <verdict | wc -l) <= 38))
    has "$(screen)" 'more batch sizes'
}

@test "the path table of a long trace has a sample of its steps" {
    trace-synth -o job --server --ranks 1 --steps 400 --prefills 0 >truth
    trace-analyze -o result job
    same "$(jq -s 'map(.steps) | add' result/serving.ndjson)" 400
    same "$(jq .step result/path.ndjson | sort -u | wc -l)" "$(jq -s 'map([.steps, 32] | min) | add' result/serving.ndjson)"
    grep -q 'id="serving"' result/report.html
}

@test "a training job has no serving records" {
    trace-synth -o job --ranks 1 >truth
    trace-analyze -o result job
    [[ ! -s result/serving.ndjson ]]
}
