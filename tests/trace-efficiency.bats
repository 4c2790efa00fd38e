#!/usr/bin/env bats
load helpers

KINETO=$FIXTURES/resources/kineto.json ASCEND=$FIXTURES/resources/rank0_ascend_pt

# call OP SHAPES DTYPES [VALUES]: one call of a PyTorch operator. The lists are divided by bars, and h is bf16.
call() {
    jq -nc --arg op "$1" --argjson shapes "$2" --arg dtypes "$3" --arg values "${4-}" \
        --argjson ts "${TS:-0}" --argjson dur "${DUR:-1000}" --argjson more "{${MORE-}}" '
        {type: "span", kind: "compute", name: "kernel", $ts, $dur, op: ($op | sub("^(?<o>[^:]*)$"; "aten::\(.o)")), $shapes, op_ts: $ts,
         operands: {dtypes: ($dtypes | split("|") | map(sub("^h$"; "c10::BFloat16"))), values: ($values | split("|"))}} + $more'
}

# kernel TYPE SHAPES DTYPES OUT_SHAPES [FORMATS OUT_FORMATS]: one of Ascend's, whose outputs have its first data type
kernel() {
    span compute kernel 0 1000 "\"shapes\":\"$2\",\"operands\":{\"op_type\":\"$1\",\"dtypes\":\"$3\",\"out_shapes\":\"$4\",\
\"out_dtypes\":\"${3%%;*}\",\"formats\":\"${5-}\",\"out_formats\":\"${6-}\"}"
}

work() { trace-efficiency 2>err | pick efficiency '[.flops, .bytes]'; }
flops() { trace-efficiency 2>err | pick efficiency .flops; }

@test "matrix products count a multiply-add as 2, and each tensor once" {
    same "$(call mm '[[2,3],[3,5]]' 'h|h' | work)" '[60,62]'
    same "$(call addmm '[[5],[2,3],[3,5],[],[]]' 'float|float|float|Scalar|Scalar' | work)" '[70,144]'
    same "$(call bmm '[[7,2,3],[7,3,5]]' 'h|h' | work)" '[420,434]'
    same "$(call baddbmm '[[7,2,5],[7,2,3],[7,3,5]]' 'h|h|h' | flops)" 490
    same "$(call _scaled_mm '[[2,3],[3,5],[],[],[],[],[]]' 'c10::Float8_e4m3fn|c10::Float8_e5m2|float|float|||Scalar' '||||||15' | work)" '[60,41]'
}

@test "a grouped product counts each row once" {
    same "$(call _grouped_mm '[[8,3],[4,3,5],[4]]' 'h|h|int' | work)" '[240,248]'
    same "$(call _grouped_mm '[[2,8],[8,5],[4]]' 'h|h|int' | work)" '[160,192]'
}

@test "attention: causal does half, and the backward pass five products for two" {
    q='[2,16,4,8]'
    same "$(call _flash_attention_forward "[$q,$q,$q]" 'h|h|h' '||||||||False' | work)" '[65536,8192]'
    same "$(call _flash_attention_forward "[$q,$q,$q]" 'h|h|h' '||||||||True' | flops)" 32768
    same "$(call _efficient_attention_forward "[$q,$q,$q]" 'h|h|h' '|||||||||1' | flops)" 32768
    same "$(call flash_attn::_flash_attn_backward "[$q,$q,$q,$q]" 'h|h|h|h' '|||||||||||False|-1' | work)" '[163840,16384]'
    same "$(call _scaled_dot_product_cudnn_attention '[[2,4,16,8],[2,1,16,8],[2,1,16,8]]' 'h|h|h' '||||||False' | work)" '[65536,5120]'
}

@test "a causal query at the end of a long sequence sees all of it" {
    same "$(call flash_attn::_flash_attn_forward '[[1,1,1,8],[1,100,1,8],[1,100,1,8]]' 'h|h|h' '|||||True' | flops)" 3184
}

@test "convolution: stride, groups, transposed, and only the gradients that are wanted" {
    same "$(call cudnn_convolution '[[2,4,8,8],[6,2,3,3]]' 'h|h' '||[1, 1]|[2, 2]|[1, 1]|2' | work)" '[6912,1624]'
    same "$(call cudnn_convolution_transpose '[[2,4,4,4],[4,3,2,2]]' 'h|h' '||[0]|[0]|[2]|[1]|2' | work)" '[3072,1888]'
    for mask in 'True, True, False:13824' 'False, True, False:6912' 'True, True, True:14016'; do
        same "$(call convolution_backward '[[2,6,4,4],[2,4,8,8],[6,2,3,3]]' 'h|h|h' "|||||||False||2|[${mask%:*}]" | flops)" "${mask#*:}"
    done
}

@test "elementwise operators, reductions, norms and copies have bytes alone" {
    same "$(call mul '[[4,8],[8]]' 'h|float' | work)" '[null,224]'
    same "$(call add_ '[[4,8],[4,8],[]]' 'h|h|Scalar' | work)" '[null,192]'
    same "$(call sum '[[4,8],[],[],[]]' 'float|ScalarList|Scalar|' '|[-1]|True|' | work)" '[null,144]'
    same "$(call native_layer_norm '[[4,8],[],[8],[8],[]]' 'h|ScalarList|h|h|Scalar' | work)" '[null,160]'
    same "$(call copy_ '[[4,8],[4,8],[]]' 'float|h|Scalar' | work)" '[null,192]'
}

@test "Ascend's kernels go by their types and shapes" {
    same "$(kernel MatMulV3 '3,2;3,5' 'DT_BF16;DT_BF16' 2,5 | work)" '[60,62]'
    same "$(kernel BatchMatMulV2 '7,2,3;7,5,3' 'FLOAT;FLOAT' 7,2,5 | flops)" 420
    same "$(kernel MatMulV2 '2,1,16,16;3,2,16,16' 'FLOAT16;FLOAT16' 3,1,16,16 'FRACTAL_NZ;FRACTAL_NZ' FRACTAL_NZ | flops)" 49152
    same "$(kernel Conv2D '1,2,4,4,16;18,2,16,16' 'FLOAT16;FLOAT16' 1,2,4,4,16 'NC1HWC0;FRACTAL_Z' NC1HWC0 | flops)" 294912

    attention() {
        span compute kernel 0 1000 "\"shapes\":\"16,2,32;16,2,16;16,2,16;$1\",\"operands\":{\"op_type\":\"FlashAttentionScore\",\
\"dtypes\":\"DT_BF16;DT_BF16;DT_BF16;BOOL\",\"out_shapes\":\"2,4,16,8;16,2,32\",\"out_dtypes\":\"FLOAT;DT_BF16\"}" | flops
    }
    same "$(attention '') $(attention 2048,2048) $(attention 16,16)" '65536 32768 null'
}

@test "what cannot be known is counted in a warning, and gives no figure" {
    for shapes in '[[2,3],[4,5]]' '[[2,-3],[-3,5]]' '[[2,3]]' '[["x"],[3,5]]' '[[9999999999,9999999999],[9999999999,2]]'; do
        same "$(call mm "$shapes" 'h|h' | work)" '[null,null]'
        has "$(<err)" 'shapes do not fit'
    done

    same "$(call mm '[[2,3],[3,5]]' 'odd|odd' | work)" '[60,null]'
    has "$(<err)" 'unknown data type'

    same "$(call flash_attn::_flash_attn_varlen_forward '[[16,4,8],[16,4,8],[16,4,8],[5]]' 'h|h|h|int' '|||||||||True' | work)" '[null,null]'
    has "$(<err)" 'lengths of sequences'
    same "$(call flash_attn::_flash_attn_forward '[[1,64,4,8],[1,64,4,8],[1,64,4,8]]' 'h|h|h' '|||||True|8' | flops)" null
}

@test "a profile without shapes names the option, and one without device work says so" {
    warns record_shapes trace-efficiency <(span compute gemm 0 5 '"op":"aten::mm"')
    warns 'no device work' trace-efficiency <(span op aten::mm 0 5)
    same "$(<out)" ''
}

@test "a call is counted once, whatever its kernels; kernels with no operator go by name" {
    trace-read "$KINETO" >in
    warns '20% of the kernel time has no operator' trace-efficiency in
    same "$(pick efficiency '[.op, .kernel, .count, .dur, .dtype, .site]' <out)" \
        '["aten::mm","gemm",2,200000,"bf16","train.py(7): step"] [null,"from_graph",1,50000,null,null]'
    same "$(pick efficiency 'select(.op) | [.tflops, .bound, .of_peak]' <out)" '[120,"compute",0.1213]'
    same "$(pick utilization '[.wall, .flops, .tflops, .no_op, .no_flops_share]' <out)" '[270000,24000000000,88.889,50000,0.2]'
    same "$(tac in | trace-efficiency 2>err | grep -v '"source"')" "$(grep -v '"source"' out)"
}

@test "records that do not say which kernels are one call give FLOPs only where there is one kind of kernel" {
    product='"op":"aten::mm","shapes":[[2,3],[3,5]]'
    same "$(span compute gemm 0 5 "$product" | work)" '[60,null]'
    same "$({ span compute gemm 0 5 "$product" && span compute split_k 5 5 "$product"; } | work)" '[null,null]'
}

@test "many calls are counted exactly" {
    call mm '[[2,3],[3,5]]' 'h|h' | jq -c '. as $call | range(10000) | $call + {ts: (. * 1000), op_ts: (. / 2 | floor)}' >in
    same "$(trace-efficiency in 2>err | pick efficiency .count)" 5000
}

@test "device time can be grouped by annotation and module, in the backward pass too" {
    same "$(trace-read "$KINETO" | trace-stats --kind compute --by annotation,module | pick stat '[.annotation, .module, .total]' | tr ' ' '\n' | sort | paste -sd ' ')" \
        '["backward","Linear_0",100000] ["forward","Linear_0",100000] [null,null,50000]'
}

@test "Ascend's own measures are passed on, as means over time" {
    same "$(trace-read "$ASCEND" | trace-efficiency 2>err | pick efficiency '[.op, .count, .bytes, .cube_utilization, .pipe_ratios]')" \
        '["MatMulV2",2,28672,80,{"aic_mac_ratio":0.7}] ["Cast",1,49152,null,{"aiv_vec_ratio":0.25}]'
    same "$(trace-read --args "$ASCEND" | pick span '.args["cube_utilization(%)"] // empty')" '90 50 0'
}

@test "a trace of Ascend's takes the kernels' types from the list beside it" {
    cp -r "$ASCEND" job
    echo '[{"ph":"M","name":"process_name","pid":5,"args":{"name":"Ascend Hardware"}},
           {"ph":"X","name":"product","pid":5,"tid":2,"ts":"1040.000","dur":10,"args":{"Task Type":"AI_CORE"}}]' >job/trace_view.json
    same "$(trace-read job | trace-efficiency 2>err | pick efficiency '[.op, .flops, .cube_utilization]')" '["MatMulV2",524288,50]'
}

@test "an unknown device gets no share of a peak, unless the user gives one" {
    trace-read "$KINETO" | sed 's/NVIDIA H100 80GB HBM3/Chip 9/' >in
    warns "no peak is known for 'Chip 9'" trace-efficiency in
    same "$(pick efficiency .of_peak <out)" 'null null'

    same "$(trace-efficiency --peak-tflops 240 --peak-gbps 1000 in 2>err | pick efficiency '.of_peak // empty')" 0.5
    printf 'device,bf16,gbps\nchip *,1000,440\n' >peaks.csv
    same "$(TRACEPIPE_PEAKS=peaks.csv trace-efficiency in 2>err | pick efficiency 'select(.op) | [.bound, .of_peak]')" '["memory",0.5]'

    echo 'Other,fast,1' >>peaks.csv
    fails 1 'peaks.csv:3' trace-efficiency --peaks peaks.csv in
    fails 2 'above 0' trace-efficiency --peak-gbps -1 in
}

@test "each installed peak has a source" {
    run -1 grep -vE '^device,|,https://' "$ROOT/packaging/peaks.csv"
}

# A product of 1 ms, and one of the same size that takes 4 ms, after it or beside a longer kernel.
two_products() {
    DUR=1000000 MORE='"tid":1,"step":1' call mm '[[1000,1000],[1000,2000]]' 'h|h'
    TS=1000000 DUR=4000000 MORE='"tid":1,"step":1' call mm '[[2000,1000],[1000,1000]]' 'h|h'
}

@test "headroom is what the step gains, and not the operator's own time" {
    gain() { trace-efficiency --peak-tflops 100 --peak-gbps 1000 2>err | pick efficiency 'select(.excess > 0) | [.excess, .headroom]'; }
    same "$(two_products | gain)" '[3000000,3000000]'
    same "$({ two_products && span comm beside 0 4500000 '"tid":2,"step":1'; } | gain)" '[3000000,500000]'
    same "$({ two_products && span comm beside 0 6000000 '"tid":2,"step":1'; } | gain)" '[3000000,0]'
}

@test "the verdict puts a gain on a slow operator, and the tables are the filter's" {
    { echo '{"type":"source","hardware":"Tesla T4"}' && two_products | sed 's/c10::BFloat16/c10::Half/g'; } >in
    same "$(trace-summarize in | trace-diagnose | pick opportunity 'select(.cause == "slow_kernel") | .lost')" 3000000
    same "$(trace-summarize --tables in | grep -E '^\{"type":"(efficiency|utilization)"')" "$(trace-efficiency in | tail -n +2)"

    span compute rest 5000000 95000000 '"tid":1,"step":1' >>in
    same "$(trace-summarize in | trace-diagnose | pick opportunity 'select(.limits_verdict)')" ''
}

@test "trace-analyze takes the peaks, and works the tables out again when they change" {
    for peak in 240:0.5 480:0.25; do
        trace-analyze -o result --peak-tflops "${peak%:*}" "$KINETO" >verdict
        same "$(pick efficiency '.of_peak // empty' <result/efficiency.ndjson)" "${peak#*:}"
    done

    printf 'device,bf16\n*H100*,120\n' >peaks.csv
    trace-analyze -o result "$KINETO" >verdict
    TRACEPIPE_PEAKS=peaks.csv trace-analyze -o result "$KINETO" >verdict
    same "$(pick efficiency '.of_peak // empty' <result/efficiency.ndjson)" 1
}

@test "kernels with only a name each have a row, by time among the operators" {
    {
        span compute a 0 300 '"site":"x.py(1): f"'
        span compute b 1000 2000
        span compute a 4000 200 '"site":"x.py(2): f"'
        span compute a 5000 200 '"site":"x.py(2): f"'
        TS=6000 call mm '[[2,3],[3,5]]' 'h|h'
        span compute c 8000 100
        span compute c 9000 100 '"pipes":{"vec":0.5}'
    } >records
    same "$(trace-efficiency records 2>err | pick efficiency '[.kernel, .count, .dur, .site, .sites, .pipe_ratios]')" \
        '["b",1,2000,null,0,null] ["kernel",1,1000,null,0,null] ["a",3,700,"x.py(2): f",2,null] ["c",2,200,null,0,{"vec":0.5}]'
}
