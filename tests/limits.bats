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

@test "with no room for a temporary file, all stays in memory" {
    long_trace
    trace-analyze -S 1G -o whole trace.json
    TMPDIR=$PWD/missing trace-analyze -S 20M -o without trace.json
    diff -r whole without
    (ulimit -f 100000 && trace-analyze -S 20M -o limited trace.json)
    diff -r whole limited
}
