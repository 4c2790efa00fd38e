#!/usr/bin/env bats
# The steps of inference servers, from the annotations of vLLM, SGLang and TensorRT-LLM.
load helpers

# range NAME START LENGTH: times are microseconds
range() {
    printf '{"ph":"X","cat":"user_annotation","name":"%s","pid":9,"tid":9,"ts":%s,"dur":%s}\n' "$@"
}

# launch TIME LENGTH [CATEGORY]: the work starts 10 us later
launch() {
    printf '{"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":9,"tid":9,"ts":%s,"dur":5,"args":{"correlation":%s}}\n' "$1" "$1"
    printf '{"ph":"X","cat":"%s","name":"gemm","pid":0,"tid":7,"ts":%s,"dur":%s,"args":{"correlation":%s}}\n' \
        "${3:-kernel}" $(($1 + 10)) "$2" "$1"
}

# passes START NAME...: one every 1000 us. Each takes 100 us of the host and 800 us of the device.
passes() {
    local time=$1
    for name in "${@:2}"; do
        range "$name" "$time" 100
        launch $((time + 10)) 800
        time=$((time + 1000))
    done
}

trace() {
    jq -sc '{traceEvents: .}' >"${1:-a.json}"
}

# steps EXPRESSION [FILE]: of each rank_step
steps() {
    trace-read --strict "${2:-a.json}" | trace-summarize | pick rank_step "$1"
}

@test "each form gives its phase, requests and tokens" {
    while IFS='|' read -r name wanted; do
        passes 1000 "$name" | trace
        same "$name $(steps '[.phase, .requests, .tokens]')" "$name $wanted"
    done <<'END'
execute_context_0(0)_generation_4(4)|["decode",4,4]
execute_context_0(0)_generation_4(12)|["decode",4,12]
execute_context_2(900)_generation_0(0)|["prefill",2,900]
execute_context_2(900)_generation_3(3)|["mixed",5,903]
execute_70_context_1(sq64sk64sqsq4096sqsk4096)_generation_6(sq6sk99sqsq6sqsk99)|["mixed",7,70]
execute_new_1_cached_7|[null,8,null]
step[DECODE bs=8]|["decode",8,8]
step[decode bs=8]|["decode",8,8]
step[EXTEND bs=2 toks=512]|["prefill",2,512]
step[EXTEND bs=2 toks=512 c_sqsq=1 c_sqsk=2 c_sk=3]|["prefill",2,512]
step[prefill bs=2 toks=512]|["prefill",2,512]
step[MIXED bs=9]|["mixed",9,null]
step[mixed bs=9 ext=100 dec=8]|["mixed",9,108]
step[MIXED bs=9 c=1 g=8 c_sq=100 c_sk=100 c_sqsq=1 c_sqsk=1 g_sq=8 g_sk=50 g_sqsq=8 g_sqsk=50]|["mixed",9,108]
step[TARGET_VERIFY bs=3]|["decode",3,null]
step[IDLE bs=0]|[null,null,null]
[Executor] _forward_step 7: 0 ctx reqs, 0 ctx tokens, 32 gen reqs|["decode",32,32]
[Executor] _forward_step 7: 1 ctx reqs, 64 ctx tokens, 2 gen reqs|["mixed",3,66]
[Executor] _forward_step 7: 1 ctx reqs, 2 gen reqs|["mixed",3,null]
[Executor] _forward_step: 2 ctx reqs, 0 gen reqs|["prefill",2,null]
END
}

@test "a step is its device work and the scheduling before it, and that work has its phase" {
    { passes 1000 'step[EXTEND bs=1 toks=9]' 'step[DECODE bs=1]' 'step[DECODE bs=1]' && launch 2830 100; } | trace
    same "$(steps '[.wall, .computing]')" '[820000,800000] [1120000,900000] [880000,800000]'
    same "$(trace-read a.json | pick span 'select(.kind == "compute") | [.step, .phase]')" \
        '[0,"prefill"] [1,"decode"] [2,"decode"] [1,"decode"]'

    trace-analyze -o out a.json >/dev/null
    same "$(pick rank_step '[.phase, .requests, .tokens]' <out/rank_step.ndjson)" '["prefill",1,9] ["decode",1,1] ["decode",1,1]'
}

@test "the passes of speculative decoding make one step" {
    passes 1000 'step['{DRAFT,DRAFT,VERIFY,DRAFT_EXTEND_V2,draft,verify}' bs=4]' | trace
    same "$(steps '[.phase, .requests, .computing]')" '["decode",4,3200000] ["decode",4,1600000]'

    passes 1000 'step[EXTEND bs=1 toks=9]' 'step[DRAFT bs=1]' 'step['{DECODE,DECODE,TARGET_VERIFY,DRAFT_EXTEND}' bs=4]' | trace
    same "$(steps '[.phase, .requests, .computing]')" '["prefill",1,1600000] ["decode",4,3200000]'

    passes 1000 'step[EXTEND bs=1 toks=9]'{,,,} 'step[TARGET_VERIFY bs=1]' | trace
    same "$(steps '[.phase, .computing]')" '["prefill",1600000] ["prefill",1600000] ["decode",800000]'
    passes 1000 'step[EXTEND bs=1 toks=9]'{,} 'step[DECODE bs=1]' | trace
    same "$(steps .phase)" '"prefill" "prefill" "decode"'
}

@test "one form around another is one step, with what both say" {
    { range 'execute_context_1(90)_generation_2(2)' 990 200 && passes 1000 'step[MIXED bs=3]' &&
        range execute_new_0_cached_3 1990 200 && passes 2000 'step[DECODE bs=3]' &&
        range execute_model 2990 200 && passes 3000 'step[DECODE bs=2]'; } | trace
    same "$(steps '[.phase, .requests, .tokens]')" '["mixed",3,92] ["decode",3,3] ["decode",2,2]'
}

@test "annotations that overlap by a rounding are two steps" {
    { range 'step[DECODE bs=2]' 1000 1000.001 && launch 1010 800 && passes 2000 'step[EXTEND bs=1 toks=9]'; } | trace
    same "$(steps .phase)" '"decode" "prefill"'
}

@test "an engine's steps take the place of the profiler's, and keep their numbers if they can" {
    { range ProfilerStep#5 990 1000 && range ProfilerStep#6 1990 1000 && passes 1000 'step[DECODE bs='{2,1}']'; } | trace
    same "$(steps '[.step, .requests]')" '[5,2] [6,1]'

    { range ProfilerStep#5 990 2000 && passes 1000 'step[DECODE bs='{2,1}']'; } | trace
    same "$(steps '[.step, .requests]')" '[0,2] [1,1]'
}

@test "a training job that runs an engine keeps the profiler's steps" {
    { range ProfilerStep#5 990 3000 && passes 1000 'step[DECODE bs='{2,1}']' &&
        echo '{"ph":"X","cat":"cpu_op","name":"MmBackward0","pid":9,"tid":9,"ts":3000,"dur":50}'; } | trace
    same "$(steps '[.step, .phase]')" '[5,null]'
}

@test "a wait for requests is in no step, but a pause that holds requests up is" {
    # paused REQUESTS: those of the decode after the pause. A copy prepares the prefill.
    paused() {
        { passes 1000 'step[DECODE bs=1]'{,} && launch 499900 10 gpu_memcpy &&
            passes 500000 'step[EXTEND bs=1 toks=9]' "step[DECODE bs=$1]"; } | trace
        steps '.wall / 1000'
    }
    same "$(paused 1)" '820 1000 820 1000'
    same "$(paused 2)" '820 1000 498000 1000'

    { passes 1000 'execute_context_0(0)_generation_1(1)' && range 'execute_context_0(0)_generation_0(0)' 2000 10 &&
        passes 500000 'execute_context_0(0)_generation_1(1)'; } | trace
    same "$(steps '.wall / 1000')" '820 820'
}

@test "an annotation that cannot be parsed leaves the phase unknown, with one warning" {
    passes 1000 'step[DECODE bs=2]' 'step[NEW bs=2]' 'step[DECODE bs=99999999999999999999]' 'execute_context_1(' | trace
    warns 'a.json: cannot parse the annotation "step[NEW bs=2]", so the phase is unknown in 3 of the steps' trace-read a.json
    same "$(wc -l <err)" 1
    same "$(trace-summarize out | pick rank_step .phase)" '"decode" null null null'
}

@test "TensorRT-LLM's ranges in an Nsight export are steps, with its numbers" {
    sqlite3 -bail a.sqlite "create table StringIds(id, value); insert into StringIds values (1, 'gemm'), (2, 'cuLaunchKernel');
        create table NVTX_EVENTS(start, end, text, globalTid);
        insert into NVTX_EVENTS values (1000, 1100, '[Executor] _forward_step 65: 1 ctx reqs, 80 ctx tokens, 0 gen reqs', 100 << 24),
            (2000, 2100, '[Executor] _forward_step 66: 0 ctx reqs, 0 ctx tokens, 3 gen reqs', 100 << 24);
        create table CUPTI_ACTIVITY_KIND_RUNTIME as
            select start + 10 start, start + 20 end, globalTid, start correlationId, 2 nameId from NVTX_EVENTS;
        create table CUPTI_ACTIVITY_KIND_KERNEL as select start + 30 start, start + 900 end, 0 deviceId, 7 streamId,
            start correlationId, globalTid globalPid, 1 shortName from NVTX_EVENTS;"
    same "$(steps '[.step, .phase, .requests, .tokens, .wall]' a.sqlite)" '[65,"prefill",1,80,900] [66,"decode",3,3,1000]'
}

@test "the engines' file names give ranks, and a front end is none" {
    for form in 1700000000.5-TP-N.trace.json 1700000000.5-TP-N-DECODE.trace.json dp0_pp0_tpN_dcp0_ep0_rankN.17.pt.trace.json \
        1700000000-rank-N.17.pt.trace.json trace-rank-N.json; do
        rm -rf job && mkdir job
        for rank in 2 10; do passes 1000 "step[DECODE bs=$rank]" | trace "job/${form//N/$rank}"; done
        range serve 1000 900 | trace job/host_77.async_llm.17.pt.trace.json
        warns 'async_llm.17.pt.trace.json: left out as a front end' trace-read job
        same "$form $(pick span 'select(.kind == "step") | [.rank, .requests]' <out)" "$form [2,2] [10,10]"
    done
}
