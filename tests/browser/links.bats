#!/usr/bin/env bats
# Makes pages, and has links.test.mjs follow all their links in Chromium.
load ../helpers

# analyze NAME PROFILES: into NAME, with what the test compares the page with beside it
analyze() {
    trace-analyze -o "$1" "$2" >/dev/null
    trace-read "$2" >"$1.spans"
    PAGES+=$1$'\n'
}

# simulate NAME OPTION...
simulate() {
    trace-synth -o "$1.job" "${@:2}" >/dev/null
    analyze "$1" "$1.job"
}

# As on Ascend, the kernel's line is that of the call, with the whole path, and another thread launches it.
call_line() {
    span step step 0 9000 '"step":1,"tid":1'
    span python 'domain.py(9): train' 50 8000 '"tid":1'
    span python 'main.py(375): train' 0 9000 '"tid":1'
    span op Mul 100 200 '"tid":1'
    span runtime Node@launch 700 50 '"tid":2'
    span compute mul 1000 2000 '"step":1,"tid":7,"op":"Mul","site":"/home/user/main.py(354): train","issue":150,"launch":700'
}

setup() {
    set -o pipefail
    cd "$BATS_TEST_TMPDIR" || return
    export PAGES=
}

@test "the links of simulated jobs" {
    simulate ascend --format ascend --tensor 2 --layers 2 --fault slow_dispatch:5
    echo '{"cause":"slow_dispatch","ranks":[5],"function":"check_values"}' >ascend.truth
    simulate pipeline --pipeline 2 --layers 2 --buckets 2 --warm-up 3 --skew 2ms --fault slow_compute:5:1
    echo '{"cause":"slow_compute","ranks":[5]}' >pipeline.truth
    simulate server --server --ranks 2 --steps 30 --layers 2
    simulate many --ranks 64 --layers 12 --steps 14 --stalls 6
    call_line | trace-report -o call-line.html

    node "$ROOT/tests/browser/links.test.mjs"
}

@test "the links of real jobs" {
    local data=${REAL_JOBS:-$ROOT/../shared/data} job name
    [[ -d $data ]] || skip "there are no real profiles in $data"

    for job in "$data"/{recorded,fresh,kineto,serving,pipeline,nsight}/* "$data"/ascend/{*-level?,pipeline}; do
        name=${job##*/}
        name=$(basename "${job%/*}")-${name%%.*}
        analyze "$name" "$job" 2>/dev/null
        [[ ! -f $job/truth.json ]] || cp "$job/truth.json" "$name.truth"
    done

    node "$ROOT/tests/browser/links.test.mjs"
}
