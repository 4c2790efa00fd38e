#!/usr/bin/env bats
load helpers

# A device with round peaks: 10 TFLOP/s in fp32, 50 in TF32, 100 in bf16, and 1000 GB/s.
setup() {
    set -o pipefail
    cd "$BATS_TEST_TMPDIR" || return
    printf 'device,fp32,tf32,fp16,bf16,gbps\nround,10,50,100,100,1000\nno units,10,,10,,1000\n' >peaks.csv
    export TRACEPIPE_PEAKS=$PWD/peaks.csv
    AT=0
}

# kernel NAME MICROSECONDS [MORE_FIELDS]: the next one on the device
kernel() {
    span compute "$1" "$AT" $(($2 * 1000)) "\"tid\":7,\"step\":1${3:+,$3}"
    AT=$((AT + $2 * 1000))
}

# call OP SHAPES DTYPE MICROSECONDS [KERNEL [MORE_FIELDS]]
call() {
    kernel "${5:-kernel}" "$4" "\"op\":\"aten::$1\",\"op_ts\":$AT,\"shapes\":$2,\"operands\":{\"dtypes\":[\"$3\",\"$3\"]}${6:+,$6}"
}

# Judges the spans in the file `work`, as one step on the device DEVICE.
advise() {
    {
        printf '{"type":"source","path":"own","format":"kineto","hardware":"%s"}\n' "${DEVICE:-round}"
        span step step 0 "$AT" '"step":1'
        cat work
    } | trace-summarize | trace-diagnose --pass >verdict
    AT=0
}

# of CAUSE EXPRESSION
of() { pick opportunity "select(.cause == \"$1\") | $2" <verdict; }
lost_us() { of "$1" '.lost / 1000 | round'; }

LARGE='[[5000,5000],[5000,2000]]' # 100 GFLOP
BF16=c10::BFloat16

@test "an fp32 GEMM is given the bf16 roofline, and the kernels around it half their time" {
    { call mm "$LARGE" float 12002 && call add '[[1000000],[1000000]]' float 1002; } >work
    advise
    # 100 GFLOP at 60% of 100 TFLOP/s take 1667 us. The first 2 us of a kernel stay.
    same "$(lost_us full_precision)" $((12000 - 1666 + 500))
    has "$(of full_precision .summary)" 'in fp32 take 92% of the kernel time."'
    has "$(of full_precision .advice)" 'the model in bf16'
}

@test "TF32 gains a factor of two, and the optimizer nothing" {
    {
        call mm "$LARGE" float 4002 sm90_xmma_gemm_f32f32_tf32f32
        call add '[[1000000],[1000000]]' float 1002 kernel '"phase":"optimizer"'
    } >work
    advise
    same "$(lost_us full_precision)" 2000
    has "$(of full_precision .summary)" 'in TF32'
}

@test "a call is in TF32 also where its longest kernel only changes the layout" {
    { call mm "$LARGE" float 9002 transpose '"class":"gemm"' && call mm "$LARGE" float 3002 tf32_gemm; } |
        jq -c '.op_ts = 0' >work
    AT=12004000
    advise
    same "$(lost_us full_precision)" 6000
}

@test "without shapes or peaks, kernel names show fp32 and the device, and the advice says so" {
    kernel volta_sgemm_128x64_nn 10002 >work
    DEVICE=unlisted advise
    same "$(lost_us full_precision)" 6464 # a speedup of the square root of 8
    has "$(of full_precision .summary)" 'from kernel names; record shapes'
}

@test "in a job of mixed precision, only the fp32 GEMMs gain" {
    {
        call mm "$LARGE" $BF16 20000
        call mm "$LARGE" float 4002 tf32_gemm
        call add '[[1000000],[1000000]]' float 1002
    } >work
    advise
    same "$(lost_us full_precision)" 2000
    has "$(of full_precision .advice)" 'this part too'
}

@test "no advice on precision after the fix, in fp64, with no faster units, or on a CPU" {
    { call mm "$LARGE" $BF16 2000 && call mm '[[8,8],[8,8]]' float 10 && call add '[[9],[9]]' float 900; } >work
    advise
    same "$(of full_precision .)" ''

    call mm "$LARGE" double 12000 >work
    advise
    same "$(of full_precision .)" ''

    call mm "$LARGE" float 12000 >work
    DEVICE='no units' advise
    same "$(of full_precision .)" ''

    kernel maxwell_sgemm_128x64_nn 12000 >work
    DEVICE=unlisted advise
    same "$(of full_precision .)" ''

    AT=12000000
    span op aten::mm 0 "$AT" "\"shapes\":$LARGE,\"operands\":{\"dtypes\":[\"float\",\"float\"]}" >work
    advise
    same "$(of full_precision .)" ''
}

@test "a float in a kernel's name is no proof of fp32, nor is a GEMM of unknown type" {
    kernel 'void merge_attention_states<float, 128>(float*)' 5000 >work
    advise
    same "$(of full_precision .)" ''

    {
        kernel nvjet_tst_128x256_64x4 20000
        kernel tf32_gemm 4002
        kernel 'void at::native::vectorized_elementwise_kernel<4, AddFunctor<float> >' 1002
    } >work
    advise
    same "$(lost_us full_precision)" 2000
}

@test "a slow GEMM is given the rate of the best, and its odd size is named" {
    { call mm "$LARGE" $BF16 1250 && call mm '[[5000,5000],[5000,2001]]' $BF16 5000; } >work
    advise
    same "$(lost_us slow_kernel)" 3749
    has "$(of slow_kernel .summary)" 'aten::mm runs at 20 TFLOP/s; comparable calls reach 80.'
    has "$(of slow_kernel .advice)" '2001 is no multiple of 8: pad it to 2008'
}

@test "a slow copy is held against the best memory-bound call" {
    big='[[100000000],[100000000]]'
    { call add "$big" $BF16 750 && call mul "$big" $BF16 3000 'void at::native::elementwise_kernel<128, 4>'; } >work
    advise
    same "$(lost_us slow_kernel)" 2250
    has "$(of slow_kernel .advice)" 'not contiguous'
}

@test "a call that may run from a cache is no measure for a larger one" {
    { call add '[[4000000],[4000000]]' $BF16 25 && call mul '[[30000000],[30000000]]' $BF16 600; } >work
    advise
    same "$(of slow_kernel .)" ''
}

@test "kernels that fusing replaces are not also tuned" {
    big='[[100000000],[100000000]]' eager='void at::native::elementwise_kernel<128, 4>'
    {
        call add "$big" $BF16 750
        for _ in 1 2 3; do
            call mm "$LARGE" $BF16 1250
            for op in mul sub div; do call $op "$big" $BF16 3000 "$eager $op"; done
        done
    } >work
    advise
    same "$(pick opportunity .cause <verdict)" '"unfused_kernels"'
}

@test "a kernel is not slow if it is near the best, short, or has nothing to compare with" {
    {
        call mm "$LARGE" $BF16 1250
        call mm '[[5000,5000],[5000,2001]]' $BF16 2000
        for _ in 1 2 3 4 5 6; do call mm '[[512,512],[512,512]]' $BF16 19; done
        call add '[[100000000],[100000000]]' $BF16 9000
    } >work
    advise
    same "$(of slow_kernel .)" ''
}

# sort_on CORE DTYPE MICROSECONDS
sort_on() { kernel Sort "$3" "\"core\":\"$1\",\"shapes\":\"4096\",\"operands\":{\"op_type\":\"Sort\",\"dtypes\":\"$2\"}"; }

@test "an operator on the AI CPU is named with its data type" {
    { sort_on AI_CPU INT64 3000 && kernel Relu 500 '"core":"AI_VECTOR_CORE"'; } >work
    advise
    same "$(lost_us ai_cpu)" 3000
    has "$(of ai_cpu .summary)" 'Sort, on int64'
    has "$(of ai_cpu .advice)" 'in place of int64'
}

@test "the AI Core and the wait for data are no operators on the AI CPU" {
    { kernel GetNext 3000 '"core":"AI_CPU","role":"data"' && sort_on AI_CORE INT64 500; } >work
    advise
    same "$(of ai_cpu .)" ''
}

# launch_by CALL: the framework hands over three kernels, and another thread takes 1 ms to launch each
launch_by() {
    for i in 0 1 2; do
        span op aten::conv2d $((i * 10000)) 10000 '"tid":1'
        span runtime "$1" $((10000 + i * 1000000)) 1000000 '"tid":2'
        AT=$((1010000 + i * 1000000))
        kernel Conv2D 10 "\"op\":\"Conv2D\",\"issue\":$((10000 + i * 10000)),\"launch\":$AT"
    done
}

@test "operators that are compiled as they run are given a plain launch" {
    launch_by AscendCL@aclopCompileAndExecute >work
    advise
    same "$(lost_us dynamic_shapes)" 2850
    same "$(of dynamic_shapes .evidence.calls)" 3
    has "$(of dynamic_shapes .advice)" 'jit_compile=False'
}

@test "prebuilt operators are not compiled, however long their launch" {
    launch_by AscendCL@aclnnConvolution >work
    advise
    same "$(of dynamic_shapes .)" ''
}
