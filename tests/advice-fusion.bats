#!/usr/bin/env bats
# The rules of advice that look at the order of kernels.
load helpers

# advise [HARDWARE [ALLOCATED]]: makes two steps of the kernels on standard input, back to back, and leaves the verdict.
# A line is: MICROSECONDS CLASS OPERATOR [PHASE [SHAPES]]. An operator that starts with @ is a kernel with none.
advise() {
    jq -Rnc --arg hardware "${1-}" --argjson allocated "${2-0}" '
        [inputs | split(" ") | {dur: (.[0] | tonumber * 1000), class: .[1], op: .[2], phase: (.[3] // "forward"), shapes: .[4]}]
        as $kernels | ($kernels | map(.dur) | add + 2000) as $wall
        | {type: "source", rank: 0, hardware: $hardware, capacity: 8589934592},
          ($allocated | select(. > 0) | {type: "allocation", rank: 0, ts: 0, device: 0, size: ., allocated: .}),
          (range(2) as $step | ($step * $wall) as $start | {type: "span", rank: 0, $step} as $span
            | $span + {kind: "step", name: "ProfilerStep#\($step)", ts: $start, dur: $wall, tid: 1},
              ($kernels | to_entries[] | .key as $i | .value | ($start + $i * 10) as $launch
                | ($span + {kind: "runtime", name: "launch", ts: $launch, dur: 5, tid: 1}),
                  ($span + {kind: "compute", name: (.op | ltrimstr("@")), ts: ($start + 1000 + ($kernels[:$i] | map(.dur) | add)),
                            dur, tid: 7, $launch, op_ts: $launch, class, phase, site: "model.py(\(.dur / 1000)): forward"}
                    + (if .op | startswith("@") then {} else {op} end)
                    + (if .shapes then {shapes: (.shapes | fromjson), operands: {dtypes: ["c10::BFloat16", "c10::BFloat16"]}} else {} end))))' |
        trace-summarize | trace-diagnose >verdict
}

# of CAUSE EXPRESSION
of() { pick opportunity "select(.cause == \"$1\") | $2" <verdict; }
# left CAUSE: the percentage of its kernels' time that the fix leaves
left() { of "$1" '.evidence.time_left * 100 | round'; }
# lost CAUSE: in microseconds
lost() { of "$1" '.lost / 1000 | round'; }
each() { printf '%s\n' "$@"; }
repeat() { for _ in $(seq "$1"); do each "${@:2}"; done; }

@test "a chain that repeats is left the time of its longest kernel, and names the line with most" {
    repeat 2 '500 gemm aten::mm' '100 layout aten::copy_' '200 elementwise aten::mul' '100 elementwise aten::add' | advise
    same "$(left unfused_kernels) $(lost unfused_kernels)" '50 400'

    repeat 2 '500 gemm aten::mm' '100 layout aten::copy_' '300 elementwise aten::mul' | advise
    same "$(of unfused_kernels .site)" '"model.py(300): forward"'
}

@test "normalizations in a chain keep their time" {
    repeat 2 '500 gemm aten::mm' '100 elementwise aten::add' '150 normalization aten::native_layer_norm' '150 reduction aten::sum' | advise
    same "$(left unfused_kernels)" 75
}

@test "compiled kernels, kernels of other sizes and one operation on many tensors are no chain" {
    repeat 2 '500 gemm aten::mm' '100 elementwise triton_poi_fused_add_0' '100 elementwise triton_poi_fused_mul_1' | advise
    same "$(left unfused_kernels)" ''
    repeat 2 '500 gemm aten::mm' '100 elementwise aten::add forward [[64,64]]' '100 elementwise aten::mul forward [[32,64]]' | advise
    same "$(left unfused_kernels)" ''
    repeat 2 '500 gemm aten::mm' '100 elementwise aten::add_' '100 elementwise aten::add_' | advise
    same "$(left unfused_kernels)" ''
}

@test "attention without shapes keeps its GEMMs, and what lies between is no chain" {
    each '200 gemm aten::bmm' '100 elementwise aten::mul' '400 normalization aten::_softmax' '100 layout aten::copy_' '200 gemm aten::bmm' | advise
    same "$(left unfused_attention) $(lost unfused_attention)" '40 600'
    has "$(of unfused_attention .advice)" 'With shapes'
    same "$(left unfused_kernels)" ''
}

@test "attention with shapes is left its FLOPs at a fused kernel's rate" {
    # 4 x 64 x 4096 x 4096 x 64 FLOPs at 35% of 989 TFLOPS take 794 us.
    each '2000 gemm aten::bmm forward [[64,4096,64],[64,64,4096]]' '4000 normalization aten::_softmax' \
        '2000 gemm aten::bmm forward [[64,4096,4096],[64,4096,64]]' | advise 'NVIDIA H100 80GB HBM3'
    same "$(left unfused_attention)" 10
}

@test "the backward pass of attention has four GEMMs, and Ascend gets its own call" {
    local gemm='100 gemm aclnnBatchMatMul backward'
    each "$gemm" "$gemm" '400 normalization aclnnSoftmaxBackward backward' '200 elementwise aclnnMuls backward' "$gemm" "$gemm" | advise
    same "$(left unfused_attention)" 40
    has "$(of unfused_attention .advice)" npu_fusion_attention
}

@test "a router of experts and a loss are no attention" {
    each '200 gemm aten::mm' '400 normalization aten::_softmax' '200 gemm aten::bmm' | advise
    same "$(left unfused_attention)" ''
    each '200 gemm @sgemm' '400 normalization @softmax_warp_forward' '50 indexing @topk' '200 gemm @sgemm' | advise
    same "$(left unfused_attention)" ''
    each '200 gemm aten::bmm' '400 normalization aten::_log_softmax' '200 gemm aten::bmm' | advise
    same "$(left unfused_attention)" ''
}

@test "an optimizer with kernels for each parameter, or for lists of them, is left one pass" {
    repeat 5 '100 elementwise aten::sqrt optimizer' '100 elementwise aten::addcdiv_ optimizer' | advise
    has "$(of unfused_optimizer .summary)" 'each parameter alone, with 10 kernels a step'
    same "$(left unfused_optimizer) $(left unfused_kernels)" '39 '

    each '1000 elementwise aten::_foreach_mul_ optimizer' '1000 elementwise aten::_foreach_add_ optimizer' | advise
    has "$(of unfused_optimizer .summary)" foreach
    same "$(left unfused_optimizer)" 62
}

@test "a fused optimizer, one on flat buffers, and plain SGD on lists get no advice" {
    repeat 2 '100 elementwise aclnn'{Mul,Add,Sqrt,Div,Addcmul,Addcdiv}' optimizer' | advise
    same "$(left unfused_optimizer)" ''
    each '10 elementwise aten::_foreach_add_ optimizer' '1000 elementwise aten::_fused_adamw_ optimizer' | advise
    same "$(left unfused_optimizer)" ''
    each '1000 elementwise aten::_foreach_add_ optimizer' | advise
    same "$(left unfused_optimizer)" ''
}

@test "forward kernels that run again in the backward pass are recomputation" {
    local layer=('100 normalization aten::native_layer_norm' '200 gemm aten::addmm' '100 elementwise aten::gelu' '200 gemm aten::addmm')
    each "${layer[@]}" "${layer[@]/%/ backward}" '900 gemm aten::mm backward' | advise
    same "$(lost recomputation)" 600
    has "$(of recomputation .advice)" profile_memory

    each "${layer[@]}" "${layer[@]/%/ backward}" | advise '' $((3 << 30))
    has "$(of recomputation .advice)" '5.0 GiB'
}

@test "gradients that use the forward pass's kernels are no recomputation" {
    local layer=('100 layout aten::copy_' '200 gemm aten::mm' '100 elementwise aten::mul' '200 gemm aten::mm')
    each "${layer[@]}" "${layer[@]/%/ backward}" | advise
    same "$(lost recomputation)" ''
}
