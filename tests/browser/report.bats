#!/usr/bin/env bats
# Makes the pages, and hands them to the tests in *.test.mjs, which use them in Chromium.
load ../helpers
load spans

# analyze NAME OPTION...: simulates NAME.job, and analyzes it into NAME
analyze() {
    trace-synth -o "$1.job" "${@:2}" >/dev/null
    trace-analyze -o "$1" "$1.job" >/dev/null
}

# Two ranks whose times on the page are those given here. Rank 0 waits 4 µs for rank 1. Its relu is handed over at
# 500 and launched by another thread, which is inside another operator then.
known_job() {
    local on='"step":1,"tid":7' group='"step":1,"tid":9,"operation":"all_reduce","group_name":"all","group_size":2'
    span step step 0 9000 '"step":1,"tid":1'
    span python 'train.py(7): step' 0 9000 '"tid":1'
    span op aten::mm 100 200 '"tid":1'
    span op aten::relu 400 200 '"tid":1'
    span op aten::unrelated 450 3000 '"tid":2'
    span runtime launch 3007 50 '"tid":2'
    span compute gemm 1000 2000 "$on"',"op":"aten::mm","launch":200,"shapes":[[8,64]]'
    span compute relu 3000 1000 "$on"',"op":"aten::relu","site":"train.py(7): step","issue":500,"launch":3007'
    span comm allreduce 4000 5000 "$group"
    printf '{"type":"counter","name":"memory allocated","device":0,"ts":%s,"value":%s}\n' 0 1e9 5000 3e9 8000 2e9

    span step step 0 9000 '"rank":1,"step":1,"tid":1'
    span compute gemm 1000 5000 "$on"',"rank":1,"op":"aten::mm","shapes":[[8,64]]'
    span compute relu 6000 2000 "$on"',"rank":1,"op":"aten::relu","site":"model.py(3): forward"'
    span comm allreduce 8000 1000 "$group"',"rank":1'
}

# Rank 1 spreads its GEMMs over two streams, and has them in another order than rank 0. Only rank 0 has step 2.
other_streams_job() {
    span step step 0 9000 '"step":1,"tid":1'
    span python 'net.py(1): call' 1000 4000 '"tid":1'
    span python 'net.py(1): call' 2000 1000 '"tid":1'
    span python '<built-in method run of Engine object at 0x7f10>' 100 800 '"tid":1'
    span compute gemm 1000 2000 '"step":1,"tid":7'
    span compute fill 4000 500 '"step":1,"tid":8'
    span step step 9000 3000 '"step":2,"tid":1'
    span compute gemm 10000 1000 '"step":2,"tid":7'

    span step step 0 9000 '"rank":1,"step":1,"tid":1'
    span python '<built-in method run of Engine object at 0x7fa8>' 100 700 '"rank":1,"tid":1'
    span compute fill 500 400 '"rank":1,"step":1,"tid":3'
    span compute gemm 1000 3000 '"rank":1,"step":1,"tid":7'
    span compute gemm 5000 2000 '"rank":1,"step":1,"tid":20'
}

# Both ranks run the same short kernels. Rank 1 has so many others that its timeline leaves those out.
uneven_job() {
    jq -nc 'def kernel($rank; $name; $ts; $dur): {type: "span", kind: "compute", $rank, $name, $ts, $dur, step: 1, tid: 7};
        (range(2) as $rank | kernel($rank; "gemm"; 0; 1e6 * (1 + $rank)), kernel($rank; "short"; 3e6 + 1000 * range(1000); 100)),
        kernel(1; "extra"; 4e6 + 1000 * range(20000); 500)'
}

setup_file() {
    set -o pipefail
    cd "$BATS_FILE_TMPDIR" || return
    analyze ascend --format ascend --tensor 2 --layers 2 --fault slow_dispatch:5
    analyze pipeline --pipeline 2 --layers 2 --buckets 2 --fault slow_compute:5:1
    known_job >known.ndjson
    trace-report -o known.html known.ndjson
}

setup() {
    set -o pipefail
    cd "$BATS_FILE_TMPDIR" || return
}

@test "the timeline" {
    other_streams_job | trace-report -o streams.html
    trace-analyze -o chosen --report-ranks 0,2-3 --report-steps "$(jq -s '.[1].step' pipeline/rank_step.ndjson)" pipeline.job >/dev/null

    jq -nc 'range(4000) | {type: "span", kind: "compute", name: "gemm", ts: (. * 1000), dur: 900, step: 1, tid: 7}' >busy.ndjson
    trace-analyze -o busy busy.ndjson >/dev/null
    spans_in_a_row 1 1 20000 >thinned.ndjson
    trace-analyze -o thinned thinned.ndjson >/dev/null
    uneven_job >uneven.ndjson
    trace-analyze -o uneven uneven.ndjson >/dev/null
    spans_in_a_row 4 5 10000 | trace-report -o large.html

    node "$ROOT/tests/browser/timeline.test.mjs"
}

@test "the keyboard" {
    node "$ROOT/tests/browser/keyboard.test.mjs"
}

@test "the other sections" {
    analyze many --ranks 64 --layers 1 --steps 5 --tensor 2 --stalls 1 --fault slow_compute:0-27:0.6,slow_compute:60:3
    analyze healthy --ranks 2 --layers 2
    trace-synth -o slower.job --ranks 2 --layers 2 --scale gemm=1.5 >/dev/null
    trace-analyze -o against --against healthy slower.job >/dev/null

    trace-read healthy.job >healthy.ndjson
    trace-read slower.job | trace-overlap --pass | comm-wait --pass | trace-stats --against healthy.ndjson --pass | trace-report -o filters.html
    marks 0@1 20000@2 20001@3 10000@4 10001@5 1@6 60000@7 60001@8 >marks.ndjson
    trace-reorder marks.ndjson | trace-iter --pass | trace-getnext --pass | trace-report -o marks.html

    echo variant,case,activity,timestamp:start,timestamp:end >log.csv
    for run in 1 2 3 4; do
        echo "fast,f$run,gemm,2024-02-29T10:00:00Z,2024-02-29T10:00:1${run}Z"
        echo "slow,s$run,qr,2024-02-29T10:00:00Z,2024-02-29T10:00:5${run}Z"
    done >>log.csv
    rank-analyze -o ranked "$FIXTURES/log.csv" >/dev/null
    trace-read log.csv | rank-partial --dfg --stability | trace-report -o ranking.html

    cp "$FIXTURES/resources/kineto.json" resources.json
    trace-analyze -o resources resources.json >/dev/null
    trace-report -o resources.html known.ndjson - <<'END'
{"type":"efficiency","rank":0,"op":"aten::mm","shapes":[[8,64]],"dtype":"bf16","dur":2e6,"flops":1e11,"bytes":1e9,"tflops":50,"peak_tflops":300,"peak_gbps":2000}
{"type":"memory_peak","rank":0,"device":0,"allocated":3e9}
{"type":"memory_live","rank":0,"device":0,"op":"aten::empty","bytes":2e9,"count":4}
END

    filler=$(printf 'long::name<%.0s' {1..20})
    for name in {a,b}"$filler"{c,d}; do span compute "$filler$name$filler" 0 10; done | trace-stats --pass | trace-report -o names.html

    export HOSTILE_NAME=$'</script><script>console.error(1)</script><!--<script>"\'><img src=x onerror=console.error(2)>\n&amp;'
    trace-read healthy.job | jq -c '(.name, .site, .op, .lane, .path | strings) += env.HOSTILE_NAME | del(.[] | nulls)' >hostile.ndjson
    trace-analyze -o hostile --title "$HOSTILE_NAME" hostile.ndjson >/dev/null

    node "$ROOT/tests/browser/sections.test.mjs"
}
