#!/usr/bin/env bats
load helpers

# event CAT NAME TID TS DUR [ARGS]: one of PyTorch's. The device is process 0.
event() {
    jq -nc --arg cat "$1" --arg name "$2" --argjson tid "$3" --argjson ts "$4" --argjson dur "$5" --argjson args "{${6-}}" \
        '{ph: "X", $cat, $name, pid: (if $cat | test("kernel|gpu") then 0 else 1 end), $tid, $ts, $dur, $args}'
}

# launch TS KERNEL [CALL [CAT [THREAD]]]
launch() {
    event cuda_runtime "${3:-cudaLaunchKernel}" "${5:-1}" "$1" 1 "\"correlation\":$1"
    event "${4:-kernel}" "$2" 7 $(($1 + 2)) 1 "\"correlation\":$1,\"device\":0"
}

read_events() { jq -sc '{traceEvents: .}' >trace.json && trace-read trace.json; }
work() { read_events | pick span "select(.tid == 7) | $1"; }

@test "a kernel's name gives its class, for each vendor and when mangled" {
    cat >table <<'END'
gemm nvjet_tst_128x256_64x4_2x1_v_bz_coopA_TNT
gemm Cijk_Alik_Bljk_BBS_BH_MT32x32x256
gemm void cutlass::Kernel2<cutlass_80_tensorop_s1688gemm_64x64_nn>(Params)
gemm fused_moe_kernel
gemm void marlin::Marlin<half, 256>(int4 const*)
gemm triton_tem_fused_addmm_3
gemm aclnnMm_MatMulCommon_MatMulV2
attention void cutlass::device_kernel<flash::FlashAttnFwdSm90<cutlass::gemm::Shape>>(Params)
attention _ZN5aiter24fmha_fwd_hd128_bf16_causalE
attention cudnn_generated_fort_native_sdpa_sm90_flash_fprop_wgmma_f16
attention aclnnFlashAttentionScore_FlashAttentionScore_FlashAttentionScore
convolution sm90_xmma_fprop_implicit_gemm_bf16bf16_nhwckrsc
convolution igemm_wrw_gtcx3_nhwc_bf16
convolution Default/network/conv1-Conv2d/Conv2D-op3
normalization _Z15rms_norm_kernelPfS_
normalization triton_red_fused_add_native_layer_norm_2
elementwise triton_poi_fused_addmm_convolution_relu_0
elementwise void at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<float>>(int)
reduction void at::native::reduce_kernel<512, 1, at::native::ReduceOp<float>>(ReduceOp)
indexing void vllm::moe::topkGatingSoftmax<8>(float const*)
layout void at::native::unrolled_elementwise_kernel<at::native::direct_copy_kernel_cuda(at::TensorIteratorBase&)>(int)
layout Default/network/conv1-Conv2d/TransData-op4
other solve(float* gemm_output)
END
    ts=0
    while read -r _ name; do launch $((ts += 10)) "$name"; done <table >events
    read_events <events | jq -r 'select(.kind == "compute") | "\(.class) \(.name)"' | diff table -
}

@test "PyTorch's own operator decides the class, and any other only where the name does not" {
    {
        event cpu_op aten::cudnn_convolution 1 10 5 && launch 11 ampere_sgemm_128x64_nn
        event cpu_op LayerNormLinear 1 20 5 && launch 21 ln_fwd_kernel
        event cpu_op mine::attention 1 30 5 && launch 31 kernel_a
    } >events
    same "$(work .class <events | xargs)" 'convolution normalization attention'
}

@test "operators of a job with no device have a class, and so has stored work in its summary" {
    same "$(event cpu_op aten::addmm 1 10 5 | read_events | pick span .class | xargs)" gemm
    { span step s 0 100 '"step":1' && span compute sgemm 10 50 '"step":1,"role":"work"'; } >records
    same "$(trace-summarize records | pick rank_kernel .class | xargs)" gemm
}

@test "the timeline of a job with no device has its operators' classes" {
    { event user_annotation 'ProfilerStep#1' 1 0 100 && event cpu_op aten::addmm 1 10 5 && event cpu_op aten::relu 1 20 5; } | read_events >records
    trace-analyze -o out trace.json >verdict
    same "$(trace-write --to ndjson out/ranks/*.timeline | pick span 'select(.kind == "op") | .class' | xargs)" 'gemm elementwise'
}

@test "phases come from the autograd engine and the optimizer, and only in training" {
    { event cpu_op aten::mm 1 10 5 && launch 11 a; } >events
    same "$(work .phase <events)" null
    {
        event cpu_op 'autograd::engine::evaluate_function: MmBackward0' 2 20 5 && launch 21 b cudaLaunchKernel kernel 2
        event user_annotation 'Optimizer.step#SGD.step' 1 30 9 && event cpu_op aten::add_ 1 31 5 && launch 32 c
    } >>events
    same "$(work .phase <events | xargs)" 'forward backward optimizer'
}

@test "work says whether a graph launched it, and a copy whether its host memory is pinned" {
    {
        launch 10 a cudaGraphLaunch
        launch 20 'Memcpy HtoD (Pinned -> Device)' cudaMemcpyAsync gpu_memcpy
        launch 30 'Memcpy DtoH (Device -> Pageable)' cudaMemcpyAsync gpu_memcpy
    } >events
    same "$(work '.in_graph, .host_memory' <events | xargs)" 'true null null pinned null pageable'
}

@test "a kernel with no launch finds its operator by External id, unless that is its correlation" {
    {
        event cpu_op aten::mm 1 10 5 '"External id":4,"Input Dims":[[2,3],[3,5]]'
        event cpu_op aten::empty 1 10 1 '"External id":5'
        event kernel a 7 20 1 '"External id":4,"correlation":90'
        event kernel b 7 30 1 '"External id":5,"correlation":5'
    } >events
    same "$(work '[.op, .shapes, .launch]' <events | paste -sd ' ')" '["aten::mm",[[2,3],[3,5]],null] [null,null,null]'
}

# folded DEPTH SEED: the folded shapes of 600 GEMMs, whose times depend on the seed
folded() {
    jq -nc --argjson k "$1" --argjson seed "$2" '{type: "span", kind: "step", name: "s", ts: 0, dur: 700000, step: 1},
        (range(600) | {type: "span", kind: "compute", name: "gemm", step: 1, ts: (. * 1000), dur: (. * $seed % 900 + 1),
                       shapes: [[. + 1, (if . < 50 then $k else 8 end)]]})' |
        trace-summarize | pick rank_kernel 'select(.shapes | startswith("*")) | .shapes'
}

@test "folded shapes are equal only where the shapes were" {
    [[ $(folded 4 7) == '"* 100 shapes'* ]]
    same "$(folded 4 7)" "$(folded 4 13)"
    [ "$(folded 4 7)" != "$(folded 5 7)" ]
}

# call OP SHAPES DTYPES VALUES [MORE]: the lists are divided by bars, and h is bf16
call() {
    jq -nc --arg op "$1" --argjson shapes "$2" --arg dtypes "$3" --arg values "$4" --argjson more "{${5-}}" '
        {type: "span", kind: "compute", name: "kernel", ts: 0, dur: 1000, step: 1, $op, $shapes, op_ts: 0,
         operands: {dtypes: ($dtypes | split("|") | map(sub("^h$"; "c10::BFloat16"))), values: ($values | split("|"))}} + $more'
}
figures() { trace-efficiency 2>err | pick efficiency '[.flops, .bytes]'; }

@test "the longest sequence of a packed batch is one of its shapes, and adds to its volume" {
    for length in 8 12; do
        span step s 0 2000 '"step":1' >records
        call flash_attn::_flash_attn_varlen_forward '[[16,2,4],[16,2,4],[16,2,4],[3],[3],[],[]]' \
            'h|h|h|int|int|Scalar|Scalar' "|||||$length|$length" >>records
        trace-summarize records | pick rank_kernel '(.shapes | sub(".* "; "")), .volume'
    done >sums
    same "$(xargs <sums)" "max_seqlen=8 $((390 + 2 * (64 + 64))) max_seqlen=12 $((390 + 2 * (144 + 16)))"
}

@test "an FP4 element holds two numbers" {
    t=c10::Float4_e2m1fn_x2
    same "$(call aten::_scaled_mm '[[2,3],[3,5],[],[],[],[],[]]' "$t|$t|||||Scalar" '||||||15' | figures)" '[120,41]'
}

@test "a right window of 0 is causal, and a wider one is not counted" {
    q='[2,16,4,8]'
    same "$(call aten::_flash_attention_forward "[$q,$q,$q]" 'h|h|h' '||||||||False|||-1|0' | figures)" '[32768,8192]'
    same "$(call aten::_flash_attention_forward "[$q,$q,$q]" 'h|h|h' '||||||||False|||-1|4' | figures)" '[null,null]'
}

@test "an output may be wider than its inputs" {
    same "$(call aten::mm '[[2,3],[3,5],[]]' 'h|h|Scalar' '||6' | figures)" '[60,82]'
    same "$(call aten::addmm '[[5],[2,3],[3,5],[],[]]' 'h|h|h|Scalar|Scalar' '|||6|1' | figures)" '[70,72]'
    same "$(call aten::addmm '[[5],[2,3],[3,5],[],[],[]]' 'h|h|h|Scalar|Scalar|Scalar' '|||6|1|1' | figures)" '[70,92]'
    same "$(call aten::_softmax '[[10],[],[]]' 'c10::Half|Scalar|Scalar' '|0|True' | figures)" '[null,60]'
    same "$(call aten::sum '[[4,10],[],[],[]]' 'h|ScalarList|Scalar|Scalar' '|[1]|False|6' | figures)" '[null,96]'
    same "$(call aten::sum '[[4,10],[],[],[]]' 'bool|ScalarList|Scalar|' '|[1]|False|' | figures)" '[null,72]'
}

@test "a short call with no peak leaves the MFU, and a long one does not" {
    for dur in 1 500; do
        {
            echo '{"type":"source","format_version":1,"hardware":"NVIDIA B200"}'
            span step s 0 2000 '"step":1'
            call aten::mm '[[1000,1000],[1000,1125]]' 'h|h' '' '"dur":1999'
            call aten::mm '[[2,2],[2,2]]' 'float|float' '' "\"ts\":1999,\"dur\":$dur"
        } | trace-efficiency | pick utilization .of_peak
    done >peaks
    same "$(xargs <peaks)" '0.5 null'
}
