#!/usr/bin/env bats
# A thread's waits for communication that the host runs are found by time, whatever its frames are called.
load helpers

# job PERIOD AWK: writes `records`. The program runs for each `rank` of two and each step `i` of six. Its times are
# microseconds from the step's start. The main thread is 1.
job() {
    awk -v period="$1" 'function span(kind, name, tid, ts, end, more) {
        printf "{\"type\":\"span\",\"rank\":%d,\"kind\":\"%s\",\"name\":\"%s\",\"tid\":%d,", rank, kind, name, tid
        printf "\"step\":%d,\"ts\":%.0f,\"dur\":%.0f%s}\n", i, ns(ts), 1000 * (end - ts), more
    }
    function ns(time) { return 1000 * (period * (i + 1) + time) }
    function frame(name, ts, end) { span("python", name, 1, ts, end) }
    function op(name, ts, end) { span("op", name, 1, ts, end) }
    function comm(name, tid, ts, end, more) {
        op("c10d::" name, ts, ts + 10)
        more = more sprintf(",\"core\":\"host\",\"launch\":%.0f,\"operation\":\"%s\"", ns(ts), name)
        span("comm", "gloo:" name, tid, ts + 5, end, more)
    }
    function collective(name, ts, end) { comm(name, 2, ts, end, ",\"group_ranks\":[0,1],\"group_size\":2") }
    function message(name, ts, end) { comm(name, 1, ts, end, ",\"peer\":" (1 - rank)) }
    BEGIN { for (rank = 0; rank < 2; rank++) for (i = 0; i < 6; i++) { span("step", "step", 1, 0, period); '"$2"' } }' >records
}

# Rank 0's time in waits in step 2, in milliseconds.
waited() {
    trace-summarize records | jq 'select(.type == "rank_step" and .rank == 0 and .step == 2) | .exposed / 1e6 | round'
}

# What step 2 gains if the operator "extra" takes no time, in milliseconds.
gain() {
    trace-replay --scale extra=0 records | jq 'select(.type == "replay" and .step == 2) | .gain / 1e6 | round'
}

# Rank 1 comes 30 ms late to the collective $1. Rank 0 calls it at once, and then does $2 until it computes at 30.2 ms.
late_peer() {
    job 40000 'if (rank) { op("extra", 0, 30000); collective("'"$1"'", 30000, 30100) }
        else { collective("'"$1"'", 10, '"${3:-30100}"'); '"$2"' }
        op("aten::mm", 30200, 39000); collective("all_reduce", 39000, 39900); frame("Work.wait", 39010, 40000)'
}

@test "a stretch that ends with a collective is a wait, in any frame or in none" {
    for inside in 'frame("<built-in method sync_buffers of Module>", 0, 30200)' \
        'frame("<built-in method result of Future>", 50, 30200)' 'frame("train.py(3): step", 0, 30200)' \
        'op("GatherParameters", 0, 30200)' ''; do
        late_peer all_gather "$inside"
        same "$(waited) $(gain)" '31 30'
    done
}

@test "a call that started a collective waits for it, though it wakes late or goes on before the end" {
    for end in 26000 33000 38000; do
        late_peer barrier 'frame("<built-in method sync_buffers of Module>", 0, 30200)' $end
        same "$(waited)" 31
    done
}

@test "a sleep, Python or an operator beside an asynchronous collective is no wait" {
    late_peer all_gather 'frame("<built-in function sleep>", 50, 30200)' 20000
    same "$(waited)" 1
    late_peer all_gather 'frame("train.py(3): step", 0, 30200)' 25000
    same "$(waited)" 1
    late_peer all_gather 'op("aten::conv2d", 50, 30200)'
    same "$(waited)" 1
    late_peer all_gather 'frame("<built-in function sleep>", 50, 29200); frame("Work.wait", 29200, 30200)'
    same "$(waited)" 2
}

@test "a broadcast's root waits for its peer, also where the clocks put its end before the peer's arrival" {
    late_peer broadcast 'frame("<built-in method sync_buffers of Module>", 0, 30200)' 28000
    # The 2 ms until the root goes on stay.
    same "$(gain)" 28
}

@test "a root that is done long before its peer arrives does not wait for it" {
    late_peer broadcast 'op("aten::conv2d", 500, 30200)' 400
    same "$(gain)" 0
}

@test "a send that stays open, and a receive that is posted early, transfer only once both have begun" {
    for wait in 'frame("Work.wait", from, to)' ''; do
        job 50000 'if (rank) { message("receive", 0, 20100); from = 10; to = 20110; '"$wait"'; op("aten::mm", 20110, 49000)
                message("send", 49000, 49990); from = 49980; to = 50000; '"$wait"' }
            else { op("extra", 0, 20000); message("send", 20000, 49990); message("receive", 20010, 49100)
                from = 20020; to = 49110; '"$wait"'; op("aten::add", 49110, 49980); from = 49980; to = 50000; '"$wait"' }'
        same "$(waited) $(gain)" '29 20'
    done

    # Nor does the page list the open send as a wait of 30 ms.
    trace-report -o page.html records
    grep -q 'gloo:send' page.html
    run -1 grep 'id="collectives"' page.html
}

@test "beside a device, the host's wait for a late peer is communication and not dispatch" {
    job 50000 'if (rank) frame("train.py(9): log", 0, 30000)
        collective("barrier", rank ? 30000 : 10, 30100)
        frame("<built-in method barrier of Group>", rank ? 30000 : 0, 30200)
        span("runtime", "cudaLaunchKernel", 1, 30200, 30205)
        span("compute", "gemm", 7, 30210, 50000, sprintf(",\"launch\":%.0f", ns(30200)))
        span("runtime", "cudaDeviceSynchronize", 1, 30300, 50000)'
    same "$(waited)" 30
    same "$(trace-replay --scale log=0 records | jq 'select(.type == "replay" and .step == 2) | .gain / 1e6 | round')" 30
    trace-summarize records | trace-diagnose --strict >findings
    same "$(jq -c 'select(.type == "finding") | [.rank, .cause, .site, (.gain / 1e6 | round)]' findings)" \
        '[1,"slow_dispatch","train.py(9): log",30]'
}
