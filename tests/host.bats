#!/usr/bin/env bats
# What the host is doing while the device idles or works: waiting, preparing input, or the profiler's work.
load helpers

# steps COUNT PERIOD AWK: writes `records`. The program runs for each step `i`, and its times are microseconds from
# the step's start. The host is thread 1, and the device's stream is 7.
steps() {
    awk -v count="$1" -v period="$2" 'function span(kind, name, tid, ts, dur, more) {
        printf "{\"type\":\"span\",\"kind\":\"%s\",\"name\":\"%s\",\"tid\":%d,\"step\":%d,", kind, name, tid, i
        printf "\"ts\":%.0f,\"dur\":%.0f%s}\n", ns(ts), 1000 * dur, more
    }
    function ns(time) { return 1000 * (period * (i + 1) + time) }
    function mark() { span("step", "step", 1, 0, period) }
    function frame(name, ts, dur) { span("python", "train.py(1): " name, 1, ts, dur) }
    function call(name, ts, dur) { span("runtime", name, 1, ts, dur) }
    function work(kind, name, at, ts, dur, more) { span(kind, name, 7, ts, dur, sprintf(",\"launch\":%.0f%s", ns(at), more)) }
    function kernel(name, at, ts, dur) { call("cudaLaunchKernel", at, 5); work("compute", name, at, ts, dur) }
    function upload(memory, at, held, ts, dur) {
        call("cudaMemcpyAsync", at, held)
        work("copy", "Memcpy HtoD (" memory " -> Device)", at, ts, dur, ",\"size\":4096")
    }
    BEGIN { for (i = 0; i < count; i++) { '"$3"' } }' >records
}

# Of step 2.
figures() {
    trace-summarize records | jq -c "select(.type == \"rank_step\" and .step == 2) | $1"
}

worst_site() {
    trace-summarize records | jq -sc 'map(select(.type == "rank_idle"))[0] | [.host, .site]'
}

# What step 2 gains if the kernel "gemm" takes half as long, in microseconds.
gain() {
    trace-replay --scale gemm=0.5 records | jq 'select(.type == "replay" and .step == 2) | .gain / 1000 | round'
}

@test "dispatch that a pageable copy kept from overlapping is the copy's" {
    program='mark(); frame("upload", 0, 6020); upload(memory, 1, 6018, 6010, 10); frame("plan", 6020, 3970); kernel("gemm", 9990, 10000, 6000)'
    steps 4 10000 'memory = "Pageable"; '"$program"
    same "$(figures '[.idle, .idle_copy, .idle_python]')" '[4000000,4000000,0]'
    same "$(worst_site)" '["copy","train.py(1): upload"]'

    steps 4 10000 'memory = "Pinned"; '"$program"
    same "$(figures '.idle_python')" 3980000
}

@test "cudaFree waits for the device, and only the rest of it is the allocator's time" {
    steps 4 10000 'mark(); frame("tidy", 0, 7000); call("cudaFree", 0, 7000); frame("plan", 7000, 2990); kernel("gemm", 9990, 10000, 6000)'
    same "$(figures '[.idle_allocator, .idle_sync, .idle_python]')" '[1000000,3000000,0]'
    same "$(gain)" 3000
}

@test "a host that spins on a kernel waits for it, and a slow host beside a busy device does not" {
    steps 4 10000 'mark(); kernel("gemm", 20, 500, 9000); kernel("tail", 30, 9500, 1000); if (!i) call("cudaDeviceSynchronize", 0, 1)'
    same "$(gain)" 0

    steps 4 10000 'mark(); kernel("gemm", 20, 480, 9500); kernel("tail", 30, 9980, 500); if (!i) call("cudaDeviceSynchronize", 0, 1)'
    same "$(gain)" 4750
}

@test "a launch into a full queue waits for the device" {
    steps 4 10000 'mark(); kernel("gemm", 0, 1000, 8000); call("cudaLaunchKernel", 10, 9990); work("compute", "tail", 10, 9000, 2000)
        span("other", "Command Buffer Full", 0, 20, 8990)'
    same "$(gain)" 4000
}

@test "a long stretch before the copy that starts a step is the preparing of input" {
    steps 4 20000 'mark(); frame("f", 0, 12000); upload("Pinned", 12000, 5, 12010, 90); kernel("gemm", 12090, 12100, 7900)'
    same "$(figures '[.idle_data, .idle_python]')" '[12000000,5000]'
    same "$(worst_site)" '["data","train.py(1): f"]'

    # With no marks.
    grep -v '"kind":"step"' records >unmarked && mv unmarked records
    same "$(worst_site)" '["data","train.py(1): f"]'
}

@test "a stretch that ends a step, or that follows its first kernel, is no input" {
    steps 4 20000 'mark(); upload("Pinned", 0, 5, 10, 90); kernel("gemm", 90, 100, 7900); frame("log", 100, 19900)'
    same "$(figures .idle_data)" 0
    steps 4 20000 'mark(); kernel("k", 0, 10, 10); frame("f", 10, 11990); upload("Pinned", 12000, 5, 12010, 90); kernel("gemm", 12090, 12100, 7900)'
    same "$(figures .idle_data)" 0
}

@test "with no marks, the data loader is seen although autograd's thread launches more" {
    steps 4 10000 'span("annotation", "enumerate(DataLoader)", 1, 0, 4000); kernel("forward", 4000, 4000, 2000)
        for (k = 0; k < 2; k++) {
            span("runtime", "cudaLaunchKernel", 2, 4100 + 10 * k, 5); work("compute", "backward", 4100 + 10 * k, 6000 + 2000 * k, 2000)
        }'
    same "$(figures '[.idle_data, .idle_python]')" '[4000000,0]'
}

@test "the profiler's own work is start-up, on any thread" {
    for name in "Activity Buffer Request" "Buffer Flush" Instrumentation; do
        steps 4 10000 'mark(); frame("f", 0, 3990); kernel("gemm", 3990, 4000, 6000)
            span("python", "watchdog.py(1): run", 0, 0, 10000); span("other", "'"$name"'", 0, 500, 3000)'
        same "$(figures '[.idle_start_up, .idle_python]')" '[3000000,1000000]'
        same "$(worst_site)" '["start_up","train.py(1): f"]'
    done
}

@test "a synchronization that waits for a copy is the copy's time" {
    steps 4 10000 'mark(); upload("Pinned", 0, 5, 0, 4000); upload("Pageable", 5, 5, 4000, 2000); call("cudaStreamSynchronize", 10, 5990)
        kernel("gemm", 6000, 6000, 4000)'
    same "$(figures '[.idle_copy, .copy_time, .copy_bytes, .pinned_bytes, .pageable_bytes]')" '[6000000,6000000,8192,4096,4096]'
}

@test "a launch with no work is lost, but not in a capture, inside another or at the profile's end" {
    steps 3 10000 'mark(); call("cudaLaunchKernel", 0, 5)
        call("cudaStreamBeginCapture", 10, 1); call("cudaLaunchKernel", 20, 5); call("cudaStreamEndCapture", 30, 1)
        kernel("gemm", 40, 50, 5000); call("cuLaunchKernel", 41, 2)
        call("cudaGraphLaunch", 50, 5); work("compute", "CUDA graph 1", 50, 5050, 4950)
        if (i == 2) call("cudaLaunchKernel", 60, 5)'
    same "$(figures '[.lost_launches, .graph_time]')" '[2,4950000]'
}

@test "Userbuffers kernels are communication" {
    for name in 'kuserbuffers_pushrecv(int, int)' '_Z21kuserbuffers_pushsendPiS_' 'void userbuffers_fp16_sum_inplace_gpu_rr_rs<8>(int)'; do
        echo '[{"ph":"X","cat":"kernel","name":"'"$name"'","ts":1,"dur":1}]' >trace.json
        same "$(trace-read trace.json | pick span .kind)" '"comm"'
    done
}

@test "an operator that takes a moment of a long wait for data is not named as its place" {
    steps 5 10000 'mark(); span("annotation", "enumerate(DataLoader)", 1, 0, 8000); span("op", "aten::randperm", 1, 10, 20)
        kernel("forward", 8000, 8010, 1900)'
    trace-summarize records | trace-diagnose >findings
    same "$(jq -c 'select(.type == "finding") | [.cause, .op]' findings)" '["slow_data",null]'
}
