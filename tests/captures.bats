#!/usr/bin/env bats
# A replayed graph's kernels get their operators from the trace of its capture.
# shellcheck disable=SC2016 # jq expands these
load helpers

# The events of both files. A graph is a list of kernels' names.
EVENTS='def span($cat; $name; $ts; $dur; $args): {ph: "X", $cat, $name, pid: 1, tid: 1, $ts, $dur, $args};
    def graphs: $ARGS.positional | map(split(",")) | to_entries[];'

# capture FILE SIZE GRAPH...: launch K of graph G has the operator opGK, with the shape [SIZE]. With NAMELESS,
# launches do not name their kernels; with BARE, no annotation gives the size; ALIKE gives one operator to all.
capture() {
    mkdir -p "$(dirname "$1")"
    jq -n --argjson size "$2" "$EVENTS"'{traceEvents: [
        (select(env.BARE | not) | span("user_annotation"; "capture_\($size)_FULL"; 1; 9000; {})),
        span("cuda_runtime"; "cudaLaunchKernel"; 5; 1; {correlation: 1}),
        (graphs | .key as $g | (1000 * $g + 1000) as $t |
            span("cuda_runtime"; "cudaStreamBeginCapture"; $t; 1; {}),
            (.value | to_entries[] | ($t + 100 * .key + 100) as $t |
                span("python_function"; "model.py(7): forward"; $t; 50; {}),
                span("cpu_op"; if env.ALIKE then "op" else "op\($g)\(.key)" end; $t + 1; 40;
                    {"Input Dims": [[$size]], "Input type": ["float"]}),
                span("cuda_runtime"; "cudaLaunchKernel"; $t + 2; 5;
                    {correlation: $t} + if env.NAMELESS then {} else {kernel: .value} end)),
            span("cuda_runtime"; "cudaStreamEndCapture"; $t + 900; 1; {}))]}' --args "${@:3}" >"$1"
}

# replay FILE REQUESTS GRAPH...: a decode step, REPEAT times. With FORKED, each kernel has its own stream.
replay() {
    mkdir -p "$(dirname "$1")"
    jq -nc --arg step "execute_context_0(0)_generation_$2($2)" "$EVENTS"'{traceEvents: [
        range(env.REPEAT // 1 | tonumber) | (100000 + 10000 * .) as $start |
        span("user_annotation"; $step; $start; 9000; {}),
        (graphs | ($start + 1000 * .key + 10) as $t |
            span("cuda_runtime"; "cudaGraphLaunch"; $t; 5; {correlation: $t}),
            (.value | to_entries[] | (if env.FORKED then 7 + .key else 7 end) as $tid |
                span("kernel"; .value; $t + 100 * .key + 20; 90; {correlation: $t, device: 0}) + {pid: 0, $tid}))]}' \
        --args "${@:3}" >"$1"
}

# The operator and the batch size of each kernel
joined() {
    trace-read "$@" | jq -rs 'map(select(.kind == "compute") | "\(.op // "-")\(.shapes // "" | tostring)") | join(" ")'
}

VLLM=d/capture_traces/graph_capture_rank_0

@test "a kernel gets the operator, shapes, types and line of the next captured size" {
    for size in 4 8 16; do capture $VLLM.$size.pt.trace.json $size a,b; done
    replay d/t.json 7 a,b
    [ "$(joined d)" = "op00[[8]] op01[[8]]" ]
    trace-read d | jq -es 'map(select(.kind == "compute")) | all(.site == "model.py(7): forward" and .operands.dtypes == ["float"])'
    trace-read d | jq -es 'map(select(.type == "source") | .path) == ["d/t.json"]'
}

@test "the pieces of a piecewise graph are joined in their order" {
    capture $VLLM.1.json 8 a,b a,b c
    capture $VLLM.2.json 8 a,b,x,a,b,x,c
    replay d/t.json 8 a,b a,b c
    [ "$(joined d)" = "op00[[8]] op01[[8]] op10[[8]] op11[[8]] op20[[8]]" ]
    replay d/t.json 8 a,b c
    [ "$(joined d)" = "- - -" ]
}

@test "other names, another count, a distant size and rival captures are not joined" {
    capture $VLLM.json 8 a,b
    for step in "8 a,x" "4 a,b" "9 a,b"; do
        replay d/t.json "${step% *}" "${step#* }"
        [ "$(joined d)" = "- -" ]
    done
    replay d/t.json 8 a,b,b
    [ "$(joined d)" = "- - -" ]

    replay d/t.json 8 a,b
    ALIKE=1 capture $VLLM.2.json 8 a,b
    [ "$(joined d)" = "- -" ]
}

@test "on several streams, only a kernel's name tells its launch" {
    capture $VLLM.json 8 a,b,a
    FORKED=1 replay d/t.json 8 b,a,a
    [ "$(joined d)" = "op01[[8]] - -" ]
    NAMELESS=1 capture $VLLM.json 8 a,b,a
    [ "$(joined d)" = "- - -" ]
}

@test "SGLang's captures have their size in their name, and only the needed one is read" {
    BARE=1 NAMELESS=1 capture d/capture_traces/bs_8_rank0.json 8 a,b
    echo '{"traceEvents":[{' >d/capture_traces/bs_16_rank0.json
    replay d/t.json 8 a,b
    [ "$(joined d 2>err)" = "op00[[8]] op01[[8]]" ]
    [ ! -s err ]

    replay d/t.json 16 a,b
    [ "$(joined d 2>err)" = "- -" ]
    grep -q 'skipped the capture .*bs_16_rank0.json' err
}

@test "a rank takes its own captures, or another's where names confirm them" {
    for rank in 0 1; do replay d/rank$rank.json 8 a; done
    capture $VLLM.json 8 a
    [ "$(joined d)" = "op00[[8]] op00[[8]]" ]
    NAMELESS=1 capture $VLLM.json 8 a
    [ "$(joined d)" = "op00[[8]] -" ]
    ALIKE=1 capture d/capture_traces/graph_capture_rank_1.json 8 a
    [ "$(joined d)" = "op00[[8]] op[[8]]" ]
}

@test "the verdict says how much was not joined, and follows a changed capture" {
    replay d/t.json 8 a,b,c x
    trace-analyze -o out d | grep -q '100% of the kernel time in graphs could not be joined'

    capture $VLLM.json 8 a,b,c
    trace-analyze -o out d | grep -q '25% of the kernel time in graphs could not be joined'

    capture $VLLM.json 8 a,b,c x
    trace-analyze -o out d >verdict
    [ "$(grep -c 'could not be joined' verdict)" = 0 ]
    jq -e '.no_op == 0' out/utilization.ndjson
}

@test "the join does not depend on the memory budget" {
    capture $VLLM.json 8 a,b,c
    REPEAT=3000 replay d/t.json 8 a,b,c
    cmp <(trace-read d) <(trace-read -S 1M d)
    [ "$(trace-read -S 1M d | grep -c '"op":"op02"')" = 3000 ]
}

@test "a draft model's graph is not joined by the tokens of the step" {
    capture $VLLM.1.json 8 a,b,c
    capture $VLLM.2.json 8 x
    replay d/t.json 8 a,b,c x
    sed -i 's/generation_8(8)/generation_2(8)/' d/t.json
    [ "$(joined d)" = "op00[[8]] op01[[8]] op02[[8]] -" ]
}

@test "captures alone are no job" {
    capture $VLLM.json 8 a
    run trace-read d
    [ "$status" -ne 0 ]
    [[ $output == *"a capture of graphs, with no trace of their replay"* ]]
}
