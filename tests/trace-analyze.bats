#!/usr/bin/env bats
load helpers

@test "two profiled ranks name the late one, which has no profile" {
    trace-synth -o job --format ascend --fault slow_compute:5 --only 0,1
    has "$(trace-analyze -o result job)" "waiting for rank 5, which has no profile"
    same "$(pick finding '[.cause, .rank]' <result/findings.ndjson)" '["late_peer",5]'
    trace-read job | trace-overlap | grep -v source | cmp - result/overlap.ndjson
    trace-read job | comm-wait | trace-write --to csv | cmp - result/comm_wait.csv
}

@test "waits that come from matching ranks are in the tables" {
    trace-synth -o job --tensor 2
    trace-analyze -o result job
    trace-read job | comm-wait | grep -v source | cmp - result/comm_wait.ndjson
}

@test "an unreadable rank is named, and does not stop the others" {
    trace-synth -o job --ranks 4
    echo garbage >job/rank-2.pt.trace.json
    fails 1 "could not read all of rank 2" trace-analyze -o result job
    same "$(jq .rank result/overlap.ndjson | uniq | paste -sd ' ')" "0 1 3"
    same "$(pick source 'select(.left_out) | [.rank, .left_out]' <result/source.ndjson)" '[2,"unreadable"]'
    has "$(pick note .rank <result/findings.ndjson)" 2
}

@test "a second run reads only what changed, and leaves no stale table" {
    trace-synth -o job --format ascend --ranks 4
    trace-analyze -o result job
    touch -d yesterday result/ranks/*.ndjson job/rank1*/*/trace_view.json
    trace-analyze -o result job
    same "$(find result/ranks -name '[0-9].ndjson' -mmin -60)" result/ranks/1.ndjson
    trace-synth -o other --ranks 2
    trace-analyze -o result other
    [[ ! -s result/comm_link.ndjson && ! -e result/ranks/3.ndjson ]]
}

@test "the number of workers and the spelling of paths change nothing" {
    name=$'-a b\'"$x\n\xff'
    trace-synth -o "./$name" --ranks 4
    trace-analyze -j 1 -o "$name.1" -- "$name"
    trace-analyze -j3 --output=three -- "$name"
    diff -r -- "$name.1" three
}

# by_type FILE...    The records, each type in its own order. A stored summary has its bulky types last.
by_type() { trace-write --to ndjson "$@" | LC_ALL=C sort -s -t '"' -k 4,4; }

@test "a summary from one process has the records of the pipe, byte for byte" {
    for format in kineto ascend ascend-db; do
        trace-synth -o $format --format $format --ranks 4 --tensor 2 --steps 3 --fault slow_data:1
        trace-analyze -j 1 -o $format.out $format
        for rank in 0 3; do
            mapfile -t files < <(trace-read --list "$PWD/$format" | jq -r "select(.rank == $rank).path")
            trace-read "${files[@]}" | trace-summarize --tables --timeline timeline | by_type | cmp - <(by_type $format.out/ranks/$rank.ndjson)
            zcat $format.out/ranks/$rank.timeline | cmp - timeline
        done
    done
}

@test "records and marks of any size take the same way" {
    trace-synth -o job --ranks 4 --steps 20
    trace-read job >records
    random_marks 1 5000 7 >marks
    trace-analyze -j 1 -o result records marks
    trace-read "$PWD/records" | trace-summarize --tables | by_type | cmp - <(by_type result/ranks/other0.ndjson)
    trace-read "$PWD/marks" | trace-summarize --tables | by_type | cmp - <(by_type result/ranks/other1.ndjson)
}

@test "a run with nothing to do prints the same and writes nothing, unless a table is gone" {
    trace-synth -o job --ranks 4 --fault slow_compute:2
    trace-analyze -o result job >first
    find result -type f -printf '%i %T@ %p\n' | sort >before
    trace-analyze -o result job | cmp - first
    find result -type f -printf '%i %T@ %p\n' | sort | cmp - before

    mv result/overlap.csv .
    trace-analyze -o result job | cmp - first
    cmp overlap.csv result/overlap.csv
}

@test "trace-job all leaves what its three steps leave, also when a rank is cut short" {
    trace-synth -o job --ranks 3 --steps 2 --layers 1
    truncate -s 9000 job/rank-2*
    trace-job -o steps plan job
    fails 1 'rank-2' trace-job -o steps summarize
    fails 1 'could not read all of rank 2' trace-job -o steps merge
    fails 1 'could not read all of rank 2' trace-job -o whole all job
    diff -r steps whole
}

@test "results are merged again by another build of the library" {
    trace-synth -o job --ranks 2 --steps 2 --layers 1
    mkdir bin lib
    cp "$(command -v trace-job)" bin
    cp -r "$BUILD/lib/tracepipe" lib
    bin/trace-job -o result plan job && bin/trace-job -o result summarize && bin/trace-job -o result merge
    same "$(bin/trace-job -o result pending)" ''

    touch -d yesterday lib/tracepipe/*
    same "$(bin/trace-job -o result pending)" merge
}

@test "a summary is made again when a side file comes, or an option changes" {
    trace-synth -o job --format ascend --ranks 2 --tensor 2
    metadata=$(echo job/rank1*/profiler_metadata.json)
    mv "$metadata" aside
    trace-analyze -o result job
    by_type result/ranks/1.ndjson >without
    mv aside "$metadata"
    trace-analyze -o result job
    trace-analyze -o fresh job
    diff -r fresh result
    same "$(by_type result/ranks/1.ndjson | cmp -s - without || echo differs)" differs

    trace-synth -o torch --ranks 2
    trace-analyze -o result torch
    trace-analyze --comm-name . -o result torch
    same "$(jq .computing result/overlap.ndjson | uniq)" 0
}

@test "trace-analyze takes every option for reading that trace-job does" {
    for option in $(trace-job --help | sed -n 's/^  \(-., \|    \)\(--[a-z-]*\).*/\2/p' | grep -v keep-going); do
        has "$(trace-analyze --help)" "$option "
    done
    fails 2 'trace-analyze: --step-name' trace-analyze --step-name '(' -o result job
    fails 2 'unknown option -x' trace-analyze -x
    fails 2 '--output requires an argument' trace-analyze --output
}

@test "the steps can be taken one by one, and ranks side by side, with the options of the plan" {
    trace-synth -o job --ranks 4
    truncate -s 20000 job/rank-3*
    fails 1 'no plan' trace-analyze -o result --step merge
    trace-analyze --salvage -o result --step plan job
    head -n 2 result/ranks/list | xargs -P 2 -n 1 trace-analyze -o result --step summarize
    same "$(trace-job -o result pending | paste -sd ' ')" '2 3 merge'
    fails 1 'could not read all of rank 2-3' trace-analyze -o result --step merge
    has "$(<result/source.ndjson)" 'rank 3 was not summarized'

    trace-analyze -o result --step summarize 1 2 3
    trace-analyze -o result --step merge
    trace-analyze --salvage -o whole job
    diff -r whole result
    fails 2 "not '../x'" trace-analyze -o result --step summarize ../x
}

@test "a rank that runs out of memory costs only itself, and the verdict has the cause" {
    [[ -z ${SANITIZED-} ]] || skip 'ASan needs all of the address space'
    trace-synth -o job --ranks 4 --steps 3
    { head -n 9 job/rank-1* && printf '{"name":"' && head -c 60000000 /dev/zero | tr '\0' x; } >long
    mv long job/rank-1*
    fails 1 'could not read all of rank 1;' bash -c 'ulimit -v 60000; trace-analyze -j 1 -o result job'
    same "$(pick source 'select(.left_out) | [.rank, .left_out]' <result/source.ndjson)" '[1,"out_of_memory"]'
    same "$(jq .rank result/overlap.ndjson | uniq | paste -sd ' ')" '0 2 3'
}

@test "an operand that is not there reaches the results, and fails every run" {
    trace-synth -o job --ranks 2
    for _ in 1 2; do fails 1 'could not read every file' trace-analyze -o result job mistyped; done
    has "$(pick source 'select(.left_out).path' <result/source.ndjson)" mistyped
    fails 1 mistyped trace-analyze -o result --step plan job mistyped
    trace-analyze -o result job
}

@test "--strict fails on a warning of any step, in every run" {
    trace-synth -o job --ranks 2
    truncate -s 20000 job/rank-1*
    trace-analyze --salvage -o result job
    for _ in 1 2; do fails 1 '--strict makes' trace-analyze --salvage --strict -o result job; done
    fails 1 '--strict makes' trace-analyze -o result --step merge
}

@test "--strict reaches the merge, even when its results are up to date" {
    trace-synth -o job --ranks 2
    trace-analyze -o result job
    fails 0 '' trace-analyze --strict -o result --step merge

    # One rank lacks a collective, which only the merge can see.
    sed -i '0,/"name": "ncclDevKernel/{/"name": "ncclDevKernel/d}' job/rank-1*
    warns 'collectives' trace-analyze -o result job
    fails 1 '--strict makes the warnings above errors' trace-analyze --strict -o result --step merge
}

@test "the report shows the timelines of ranks that came in one file" {
    trace-synth -o job --ranks 4 --fault slow_compute:2
    trace-read job >records
    trace-analyze -o result records
    has "$(<result/report.html)" '<section id="timeline">'
}

@test "--encoding is for the profiles, and not for their summaries" {
    printf 'Name,Start Time(us),Duration(us),Accelerator Core\ncaf\xe9,1,5,AI_CORE\n' >kernel_details.csv
    trace-analyze --encoding latin1 -o result kernel_details.csv
    same "$(pick stat .name <result/stat.ndjson)" '"café"'
}

@test "a full disk fails the run, and leaves the last results" {
    trace-synth -o job --ranks 2
    trace-analyze -o result job
    cp result/report.html before
    fails 1 'File too large' bash -c 'ulimit -f 8; trace-analyze --salvage -o result job'
    cmp before result/report.html
    trace-analyze -o result job
}

@test "thousands of operands fit, however long the working folder's name" {
    folder=$(printf 'd%.0s' {1..250})
    mkdir -p "$folder/$folder/$folder" && cd "$folder/$folder/$folder"
    for rank in {0..2999}; do echo '[{"ph":"X","cat":"kernel","name":"k","ts":1,"dur":1}]' >"rank$rank.json"; done
    trace-analyze -o result --step plan rank*.json
    same "$(wc -l <result/ranks/list)" 3000
}

@test "rank-analyze with no slow side has nothing to compare" {
    rank-analyze --top 9 -o result "$FIXTURES/log.csv" &>said
    has "$(<said)" 'nothing to compare'
    [[ $(<said) != *'Only on'* ]]
}
