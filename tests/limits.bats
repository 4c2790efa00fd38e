#!/usr/bin/env bats
# Inputs at and past the limits, and shapes that could take too long. Each runs under a cap on memory and time.
load helpers

# capped MEGABYTES COMMAND...
capped() (
    [[ -n ${SANITIZED-} ]] || ulimit -v $(($1 * 1000)) # ASan needs all of the address space
    ulimit -t 30
    "${@:2}"
)

# An event with this many arrays and objects inside each other, counting itself.
deep_event() {
    printf '{"ph":"X","cat":"kernel","name":"k","ts":1,"dur":1,"args":{"x":%s%s}}' \
        "$(printf '[%.0s' $(seq 3 "$1"))" "$(printf ']%.0s' $(seq 3 "$1"))"
}

@test "a trace may nest 256 deep, as a bare array and as an object" {
    echo "[$(deep_event 255)]" >array.json
    echo "{\"traceEvents\":[$(deep_event 254)]}" >object.json
    for file in array.json object.json; do
        same "$(capped 100 trace-read --strict $file | pick span .name)" '"k"'
    done

    echo "[$(deep_event 256)]" >array.json
    echo "{\"traceEvents\":[$(deep_event 255)]}" >object.json
    for file in array.json object.json; do
        fails 1 "limit of 256" capped 100 trace-read $file
    done
}

@test "rank -5 is never taken for rank 0 in silence" {
    echo "{\"distributedInfo\":{\"rank\":-5},\"traceEvents\":[$(deep_event 3)]}" >trace.json
    warns "rank" capped 100 trace-read trace.json
    fails 1 "rank" capped 100 trace-read --strict trace.json
    fails 2 "--rank" capped 100 trace-read --rank -5 trace.json
}

@test "gigabytes of blanks in a small gzip file are refused at once" {
    head -c 70000000 /dev/zero | tr '\0' ' ' | gzip -1 >blanks.gz
    { echo "[$(deep_event 3)," | gzip && for _ in {1..30}; do cat blanks.gz; done; } >trace.json.gz
    fails 1 "over the limit of 64 MiB" capped 100 trace-read trace.json.gz
    fails 1 "over the limit of 64 MiB" capped 100 trace-analyze -o result trace.json.gz
}

# events COUNT PROGRAM: a trace in which the awk PROGRAM calls event() for each i
events() {
    awk -v count="$1" 'function event(cat, name, tid, ts, dur) {
        printf "{\"ph\":\"X\",\"cat\":\"%s\",\"name\":\"%s\",\"pid\":1,\"tid\":%d,\"ts\":%d,\"dur\":%d,", cat, name, tid, ts, dur
        printf "\"args\":{\"correlation\":%d}},\n", i + 1
    }
    BEGIN { print "{\"traceEvents\":["; for (i = 0; i < count; i++) { '"$2"' } print "{}]}" }'
}

@test "a Python stack that is 100,000 frames deep, with a launch in each" {
    events 100000 'event("python_function", i ? "torch/a.py(1): f" : "train.py(7): main", 1, 10 * i, 20 * (count - i))
        event("cuda_runtime", "cudaLaunchKernel", 1, 10 * i + 1, 2); event("kernel", "k", 7, 10 * i + 5, 4)' >trace.json
    capped 400 trace-analyze -j 1 -o result trace.json
    same "$(pick rank_kernel '[.count, .site]' <result/ranks/0.ndjson)" '[100000,"train.py(7): main"]'
}

@test "50,000 kernels, each with a name of its own" {
    events 50000 'event("kernel", "kernel_" i, 7, 10 * i + 1, 4)' >trace.json
    capped 400 trace-analyze -j 1 -o result trace.json
    same "$(wc -l <result/stat.ndjson)" 50000

    # The summary keeps 20,000 of the names, and all of the time.
    same "$(jq -s 'map(select(.type == "rank_kernel")) | [length, (map(.total) | add), .[0].name, .[0].count]' -c result/ranks/0.ndjson)" \
        '[20001,200000000,"(other kernels)",30000]'
}

@test "leaving out the counters that the summary does not use changes nothing" {
    counter() { printf '{"ph":"C","name":"%s","pid":%s,"ts":%s,"args":{%s}},' "$@"; }
    {
        echo '{"traceEvents":['
        for ts in 1 20 40; do
            counter power 1 $ts '"value":5'
            counter chip 1 $ts '"watts":5'
            counter chip 1 $ts "\"freq\":$((1000 + 10 * ts))"
        done
        echo '{"ph":"X","cat":"kernel","name":"k","pid":1,"tid":7,"ts":10,"dur":40}]}'
    } >trace.json

    trace-analyze -o result trace.json
    same "$(pick rank_step .mhz <result/ranks/0.ndjson)" 1202.5
    same "$(trace-read trace.json | trace-summarize | pick rank_step .mhz)" 1202.5
}

# A trace of about 60 MB, whose events and model take more than 50 MB.
long_trace() {
    events 150000 'event("python_function", "train.py(" i % 9 "): f", 1, 10 * i, 8); event("cpu_op", "aten::mm", 1, 10 * i + 1, 5)
        event("cuda_runtime", "cudaLaunchKernel", 1, 10 * i + 2, 2); event("kernel", "k" i % 7, 7, 10 * i + 5, 4)' >trace.json
}

@test "a rank that is larger than -S gives the same results in less memory" {
    long_trace
    trace-analyze -S 1G -o whole trace.json
    mkdir scratch
    TMPDIR=$PWD/scratch capped 80 trace-analyze -j 2 -S 20M -o spilled trace.json
    diff -r whole spilled
    same "$(ls -A scratch)" ""
    [[ -n ${SANITIZED-} ]] || fails 1 "out of memory" capped 80 trace-analyze -j 2 -S 1G -o refused trace.json
}

@test "a temporary file that cannot be made or written is an error that names the cause" {
    long_trace
    trace-read trace.json >records
    TMPDIR=$PWD/missing fails 1 "missing: cannot make a temporary file: No such file" trace-analyze -S 20M -o result trace.json
    TMPDIR=$PWD/missing fails 1 "missing: cannot make a temporary file: No such file" trace-summarize -S 20M records
    TMPDIR=$PWD/missing fails 1 "missing: cannot make a temporary file: No such file" trace-efficiency -S 20M records
    TMPDIR=$PWD/missing trace-summarize -S 4G records >/dev/null
}

# spans RANKS COUNT PROGRAM: records in which the awk PROGRAM calls span() for each i, in turn for each rank
spans() {
    awk -v ranks="$1" -v count="$2" 'function span(kind, name, tid, ts, dur, more) {
        printf "{\"type\":\"span\",\"rank\":%d,\"kind\":\"%s\",\"name\":\"%s\",\"tid\":%d,", rank, kind, name, tid
        printf "\"ts\":%.0f,\"dur\":%.0f%s}\n", ts, dur, more
    }
    function launched(at) { return sprintf(",\"launch\":%.0f", at) }
    BEGIN { for (i = 0; i < count; i++) for (rank = 0; rank < ranks; rank++) { '"$3"' } }'
}

# Rounds of 1 ms, the latest first. The host loads data for 400 us, and launches nine kernels of 50 us and an
# all-reduce of 100 us, which run while it goes on. Then it waits for them. One frame is open throughout.
rounds() {
    spans "$1" "$2" 't = (count - 1 - i) * 1000000
        if (!i) span("python", "train.py(1): main", 1, 0, count * 1000000)
        span("annotation", "enumerate(DataLoader)", 1, t, 400000)
        for (k = 0; k < 10; k++) {
            at = t + 400000 + 2000 * k
            span("runtime", "cudaLaunchKernel", 1, at, 1000)
            if (k < 9) span("compute", "k" k, 7, t + 410000 + 50000 * k, 50000, launched(at))
            else span("comm", "ncclKernel_AllReduce", 8, t + 860000, 100000, launched(at))
        }
        span("runtime", "cudaDeviceSynchronize", 1, t + 430000, 535000)'
}

@test "a rank of many windows has exact sums, gaps and replay, in any order and with any budget" {
    rounds 1 7000 >records
    trace-summarize --tables -S 1M --timeline small.timeline records >small
    trace-summarize --tables -S 1G --timeline large.timeline records >large
    cmp small large
    cmp small.timeline large.timeline

    # The step runs from the first wait for data to the last kernel: 410 us, and then 6,999 gaps of 450 us.
    same "$(pick rank_step '[.computing, .exposed, .idle, .idle_data, .idle_sync, .longest_gap, .kernels]' <small)" \
        "[$((7000 * 450000)),$((7000 * 100000)),$((410000 + 6999 * 450000)),$((7000 * 400000)),$((6999 * 5000)),450000,70000]"
    same "$(pick rank_idle 'select(.host == "data") | [.frame, .idle]' <small)" "[\"train.py(1): main\",$((7000 * 400000))]"
    same "$(pick stat 'select(.name == "k3") | [.count, .total, .median]' <small)" '[7000,350000000,50000]'
    same "$(grep -E '"type":"(launch|gap)"' small)" "$(trace-launch --top 50 records)"

    for change in 'k[0-8]=0.5' 'AllReduce=2'; do
        same "$(trace-replay --scale "$change" small | pick replay '[.recorded, .predicted, .unexplained]')" \
            "$(trace-replay --scale "$change" records | pick replay '[.recorded, .predicted, .unexplained]')"
    done
}

@test "ranks that are mixed in one file get the summaries that they get alone" {
    { rounds 3 1000 | grep -v '"rank":1' && rounds 2 3000 | grep '"rank":1'; } >records
    for rank in 0 1 2; do grep "\"rank\":$rank" records | trace-summarize --tables; done >apart
    trace-summarize --tables -S 1M records | cmp - apart
}

@test "an operator on the host is not split by the end of a window" {
    spans 1 150000 'span("op", "aten::mm", 1, 100 * i, 90); span("op", "aten::empty", 1, 100 * i + 10, 20)' >records
    same "$(trace-summarize records | pick rank_kernel '[.name, .count, .total]')" '["aten::mm",150000,13500000]'
}

@test "the graph grows with the kernels, and not with the streams" {
    # Each kernel starts late, after work on all other streams has ended.
    for streams in 8 2000; do
        spans 1 20000 'span("compute", "k", i % '$streams', 100000 * i, 30000)' >records
        capped 400 trace-summarize records >summary
        edges=$(pick rank_graph '.edges | length / 4' <summary | tr ' ' +)
        ((edges <= 5 * 20000))
        same "$(trace-replay --scale k=0.5 summary | pick replay '.recorded - .predicted' | cut -d ' ' -f 1)" $((20000 * 15000))
    done
}

@test "30,000 streams, each of which the host waits for" {
    spans 1 90000 't = 100000 * i; span("runtime", "cudaLaunchKernel", 1, t, 1000)
        span("compute", "k", 7 + i % 30000, t + 10000, 50000, launched(t)); span("runtime", "cudaDeviceSynchronize", 1, t + 2000, 60000)' >records
    capped 400 trace-summarize records >summary
    same "$(trace-replay --scale '^k$=0.5' summary | pick replay '.recorded - .predicted' | cut -d ' ' -f 1)" $((90000 * 25000))
}

@test "30,000 threads that launch in turn" {
    spans 1 90000 't = 100000 * i; span("python", "train.py(" i % 2 "): f", i % 30000, t, 100000)
        span("runtime", "cudaLaunchKernel", i % 30000, t + 80000, 1000); span("compute", "k", 7, t + 90000, 10000, launched(t + 80000))' >records
    # The step begins with the first launch, 10 us before its kernel.
    same "$(capped 400 trace-summarize records | pick rank_idle .idle)" "$((45000 * 90000)) $((10000 + 44999 * 90000))"
}
