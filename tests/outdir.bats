#!/usr/bin/env bats
# The one rule of every pipeline: it deletes or replaces only what it wrote itself. And its lock, and how it ends.
load helpers

# snapshot FOLDER: every name, and every file's content
snapshot() { find "$1" \( -type f -exec cksum {} + \) -o -print | sort; }

# refuses PART FOLDER COMMAND...: it fails, says so, and changes nothing in the folder
refuses() {
    local before
    before=$(snapshot "$2")
    fails 1 "$1" "${@:3}"
    same "$(snapshot "$2")" "$before"
}

inputs() {
    trace-synth -o job --ranks 3 --steps 3 --layers 1 >/dev/null
    trace-synth -o prof --format ascend --ranks 2 --only 1 --steps 2 --layers 1 >/dev/null
    printf 'tag_id,timestamp\n0,100\n1,300\n' >marks.csv
    printf 'variant,value\na,1\na,2\nb,5\nb,6\n' >times.csv
}

eventually() {
    for _ in {1..200}; do
        if "$@"; then return; fi
        sleep 0.05
    done
    return 1
}

# The processes whose command lines name this test's folder.
# shellcheck disable=SC2062 # the pattern comes on standard input, so that grep does not find itself
processes() { grep -lsaFf - /proc/[0-9]*/cmdline <<<"$BATS_TEST_TMPDIR/result" | cut -d / -f 3; }
none_left() { [[ -z $(processes) ]]; }

# ends_with STATUS PID
ends_with() {
    local got=0
    wait "$2" || got=$?
    same "$got" "$1"
}

# Starts a run that waits for its input for ever, and sets $run.
start_stuck() {
    mkfifo input
    rank-analyze -o "$PWD/result" "$PWD/result/../input" 3>&- &
    run=$!
    exec {writer}>input
}

@test "profiles inside OUT/ranks outlive a second plan, and so do other files there" {
    inputs
    mkdir -p run/ranks
    for rank in 0 1 2; do mv "job/rank-$rank.pt.trace.json" "run/ranks/$rank.json"; done
    echo '#SBATCH' | tee run/ranks/train.job run/ranks/train.py run/ranks/7.job run/ranks/0.txt
    trace-analyze -o run run/ranks
    trace-analyze --salvage -o run run/ranks
    trace-analyze -o run run
    same "$(cat run/ranks/list)" $'0\n1\n2'
    rm run/ranks/2.json
    trace-analyze -o run run/ranks
    same "$(cd run/ranks && echo *)" '0.job 0.json 0.ndjson 0.timeline 0.txt 1.job 1.json 1.ndjson 1.timeline 7.job digest list merged name train.job train.py'
}

@test "the results of another run are refused as profiles" {
    inputs
    trace-analyze -o earlier job
    for operand in earlier earlier/ranks/; do
        fails 1 'earlier: holds the results of an earlier run' trace-analyze -o again $operand
    done
}

@test "a user's file of any name that trace-analyze writes is refused before anything changes" {
    inputs
    for name in job.csv report.html findings.ndjson ranks ranks/list ranks/1.job ranks/1.ndjson ranks/1.bulk.ndjson.gz ranks/2.failed ranks/merged; do
        rm -rf result && mkdir -p "$(dirname "result/$name")"
        echo mine >"result/$name"
        refuses "result/$name: " result trace-analyze -o result job
    done
}

@test "a result that was edited, or replaced by a link, is the user's" {
    inputs
    trace-analyze -o result job
    sed -i 's/rank/RANK/' result/overlap.csv
    refuses 'result/overlap.csv: has changed since' result trace-analyze --salvage -o result job

    mv result/overlap.csv mine.csv
    ln -sf ../mine.csv result/report.html
    refuses result/report.html result trace-analyze -o result job

    rm result/report.html
    echo '{"type":"mine"}' >>result/ranks/2.ndjson
    refuses result/ranks/2.ndjson result trace-analyze -o result job
    rm job/rank-2*
    trace-analyze -o result job
    same "$(echo result/ranks/2.*)" result/ranks/2.ndjson
}

@test "a user's file beside the results is refused as not written by the pipeline" {
    inputs
    trace-analyze -o result job
    echo mine >result/differences.csv
    refuses 'differences.csv: was not written by trace-analyze' result trace-analyze -o result --against job job
}

@test "a copy of OUT is still ours" {
    inputs
    trace-analyze -o result job
    cp -r result copy
    trace-analyze --salvage -o copy job
    has "$(tr '\0' ' ' <copy/ranks/0.job)" --salvage
}

@test "a run that finds nothing changes nothing, and says so in one line" {
    inputs
    trace-analyze -o result job
    mkdir empty
    for nothing in mistyped empty times.csv result result/ranks/0.ndjson; do
        refuses "$nothing" result trace-analyze -o result "$nothing"
        same "$(wc -l <err) $(<out)" '1 '
    done

    fails 1 mistyped trace-analyze -o new/result mistyped
    fails 1 mistyped rank-analyze -o new/result mistyped
    fails 1 mistyped step-tables -o new/result mistyped
    [[ ! -e new ]]
}

@test "results inside the folder of the input are not read as input" {
    inputs
    mkdir records logs
    trace-read job >records/job.ndjson
    for folder in job records; do
        trace-analyze -o $folder/result $folder
        before=$(snapshot $folder)
        trace-analyze -o $folder/result $folder
        same "$(snapshot $folder)" "$before"
    done

    cp times.csv logs
    rank-analyze -o logs/result logs >first
    rank-analyze -o logs/result logs | cmp - first
}

@test "the other pipelines refuse a user's file too, and replace their own" {
    inputs
    mkdir -p prof/analyze steps/device_0 ranked
    echo '{"step": {}}' >prof/analyze/communication.json
    sqlite3 steps/device_0/trace.db 'create table training_trace(device_id)'
    echo mine >ranked/tiers.csv

    refuses 'prof/analyze/communication.json: would be replaced' prof comm-analyze --clear -o prof
    refuses steps/device_0/trace.db steps step-tables -o steps marks.csv
    refuses ranked/tiers.csv ranked rank-analyze -o ranked times.csv

    rm prof/analyze/communication.json steps/device_0/trace.db ranked/tiers.csv
    for round in 1 2; do
        comm-analyze -o prof
        step-tables --tick-mhz $round -o steps marks.csv
        rank-analyze -o ranked "$FIXTURES/log.csv"
    done
    has "$(<steps/device_0/step_trace.csv)" ,150,
}

@test "rank-analyze removes its own old graph, and not one that was edited" {
    inputs
    rank-analyze -o ranked "$FIXTURES/log.csv"
    echo '// mine' >>ranked/graph.dot
    rank-analyze -o ranked times.csv
    same "$(echo ranked/graph.*)" ranked/graph.dot
}

@test "no pipeline replaces a file in a folder that has no manifest" {
    inputs
    tar -xzf "$FIXTURES/results-0.1.0.tar.gz"
    cp -r comm-analyze prof/analyze
    part='would be replaced, and the folder has no manifest'
    refuses "$part" trace-analyze trace-analyze -o trace-analyze job
    refuses "$part" trace-analyze trace-analyze -o trace-analyze --step merge
    refuses "$part" rank-analyze rank-analyze -o rank-analyze times.csv
    refuses "$part" step-tables step-tables --tick-mhz 1 -o step-tables marks.csv
    refuses "$part" prof comm-analyze -o prof
}

@test "OUT/against goes when the results no longer use it, but for the user's files" {
    inputs
    trace-analyze -o fresh job
    trace-analyze -o result --against job job
    trace-analyze -o result --against result/against --title again job
    [[ -f result/against/ranks/digest ]]
    trace-analyze -o result job
    diff -r fresh result

    trace-analyze -o result --against job job
    echo mine | tee result/against/ranks/notes >>result/against/job.csv
    trace-analyze -o result --against fresh job
    same "$(cd result/against && find . -mindepth 1 | sort | paste -sd ' ')" './job.csv ./ranks ./ranks/notes'
}

@test "a folder of the user's that is called against stays" {
    inputs
    trace-analyze -o result/against job
    before=$(snapshot result/against)
    trace-analyze -o result job
    same "$(snapshot result/against)" "$before"

    mv result/against baseline && ln -s ../baseline result/against
    before=$(snapshot baseline)
    trace-analyze -o result --against baseline job
    trace-analyze -o result job
    same "$(snapshot baseline)" "$before"
}

@test "a second run on one folder is refused, and the lock ends with the first" {
    inputs
    start_stuck
    fails 1 'result: is locked by another run' trace-analyze -o result job
    fails 1 'result: is locked by another run' trace-analyze -o result --step plan job
    cat times.csv >&"$writer"
    exec {writer}>&-
    wait "$run"
    rank-analyze -o result times.csv
}

@test "kill ends a run at once, with its processes and its draft" {
    start_stuck
    kill "$run"
    ends_with 143 "$run"
    none_left
    [[ ! -e result ]]
}

@test "after kill -9 no process is left, and the next run removes the draft" {
    inputs
    start_stuck
    kill -9 "$run"
    eventually none_left
    has "$(ls result/.tracepipe)" draft.
    trace-analyze -o result job
    same "$(cd result/.tracepipe && echo *)" 'lock trace-analyze.manifest'
}

@test "kill ends the workers of a step, and a worker that is killed costs only its rank" {
    inputs
    trace-analyze -o result --step plan job
    rm job/rank-1* && mkfifo job/rank-1.pt.trace.json

    trace-analyze -j 1 -o "$PWD/result" --step summarize 0 1 2 3>&- &
    exec {writer}>job/rank-1.pt.trace.json
    kill $!
    ends_with 143 $!
    exec {writer}>&-
    same "$(processes)$(find result -name 'draft.*')" ''

    trace-analyze -j 1 -o "$PWD/result" --step summarize 1 2 3>&- &
    exec {writer}>job/rank-1.pt.trace.json
    has_profile_open() { for pid in $(processes); do [[ $(readlink /proc/"$pid"/fd/*) != *rank-1.pt* ]] || worker=$pid; done && [[ -n ${worker-} ]]; }
    eventually has_profile_open
    kill -9 "$worker"
    ends_with 1 $!
    fails 1 'could not read all of rank 1;' trace-analyze -o result --step merge
    same "$(pick source '[.rank, .left_out]' <result/source.ndjson)" '[0,null] [1,"worker_died"] [2,null]'
}

@test "trace-outdir serves a user's own pipeline" {
    cat >mine.sh <<'END'
mkdir "$TRACEPIPE_DRAFT/sub" && echo "$1" >"$TRACEPIPE_DRAFT/sub/$1" && trace-outdir -o result --pipeline mine --publish --prune sub && exit 3
END
    fails 3 '' trace-outdir -o result --pipeline mine sh mine.sh one
    fails 3 '' trace-outdir -o result --pipeline mine sh mine.sh two
    same "$(<out) $(ls result/sub)" 'result/sub/two two'
    fails 2 'only inside' trace-outdir -o result --pipeline mine --publish
}
