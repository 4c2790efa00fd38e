#!/usr/bin/env bats
# Inputs that are large enough to start every kind of thread. `make test-threads` runs them under ThreadSanitizer.
load ../helpers

# The Kineto rank has 30,000 kernels, which is more than one window of the model.
setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    trace-synth -o kineto --ranks 2 --only 0 --layers 16 --steps 300 >/dev/null
    trace-synth -o ascend --format ascend --ranks 2 --only 0 --layers 16 --steps 150 >/dev/null
    trace-synth -o ranks --ranks 8 --tensor 2 --steps 30 --fault slow_compute:3 --gzip >/dev/null
}

setup() {
    set -o pipefail
    cd "$BATS_TEST_TMPDIR" || return
    # On one core no thread would start, and the tests would show nothing.
    (($(nproc) > 1)) || skip 'it needs two cores'
}

# analyze OUT OPTION...: a rank whose process fails costs only itself, so look for the sanitizer's report too
analyze() {
    trace-analyze --strict -o "$@" >/dev/null 2>err || { cat err && return 1; }
    run -1 grep ThreadSanitizer err
}

@test "the building blocks" {
    "$BUILD/unit/threads"
}

@test "threads read a large trace as one thread does" {
    for format in kineto ascend; do
        trace-read -j 1 "$BATS_FILE_TMPDIR/$format" >alone
        trace-read -j 4 "$BATS_FILE_TMPDIR/$format" | cmp - alone
    done
}

@test "gzip is inflated on a thread of its own" {
    gzip -1 <"$BATS_FILE_TMPDIR/kineto/rank-0.pt.trace.json" >trace.json.gz
    trace-read -j 1 --keep compute trace.json.gz >alone
    trace-read -j 4 --keep compute trace.json.gz | cmp - alone
}

@test "tasks side by side summarize a large rank as one thread does" {
    for format in kineto ascend; do
        analyze "$format.alone" -j 1 "$BATS_FILE_TMPDIR/$format"
        analyze "$format.shared" -j 8 "$BATS_FILE_TMPDIR/$format"
        diff -r -x ranks -x .tracepipe "$format.alone" "$format.shared"
    done
}

@test "a large rank gives the same tables in memory and past its budget" {
    for format in kineto ascend; do
        analyze "$format.whole" -j 4 "$BATS_FILE_TMPDIR/$format"
        analyze "$format.budget" -j 4 -S 4M "$BATS_FILE_TMPDIR/$format"
        cmp "$format.whole/rank_step.csv" "$format.budget/rank_step.csv"
    done
}

@test "the merge judges, writes the tables and compares at once" {
    analyze before -j 4 "$BATS_FILE_TMPDIR/ranks"
    analyze after -j 4 --against before "$BATS_FILE_TMPDIR/ranks"
    same "$(pick finding '[.rank, .cause]' <after/findings.ndjson)" '[3,"slow_compute"]'
}

@test "the merge's results do not depend on its threads" {
    analyze alone -j 1 "$BATS_FILE_TMPDIR/ranks"
    analyze shared -j 4 "$BATS_FILE_TMPDIR/ranks"
    for file in alone/*.*; do
        cmp "$file" "shared/${file#alone/}"
    done
}

@test "threads read the dumps of a hang as one thread does" {
    trace-synth -o dumps --ranks 24 --tensor 4 --pipeline 2 --hang other_call:3 >/dev/null
    analyze alone -j 1 dumps
    analyze shared -j 4 dumps
    cmp alone/findings.ndjson shared/findings.ndjson
}

@test "many variants are ranked and written in parts" {
    awk 'BEGIN { for (i = 0; i < 30000; i++) printf "{\"variant\":\"v%d\",\"value\":%d}\n", i % 10000, i % 10000 * 10 + i % 3 }' >values
    rank-partial values | jq -r .variant >ranked
    seq -f 'v%g' 0 9999 | cmp - ranked
}
