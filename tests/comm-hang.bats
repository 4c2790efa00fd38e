#!/usr/bin/env bats
# comm-hang, and trace-analyze on dumps.
load helpers

# dumps DIR NAME=VALUE...    fixtures/dumps.awk has the names.
dumps() {
    local setting options=()
    for setting in dir="$1" ranks=4 tp=2 "${@:2}"; do options+=(-v "$setting"); done
    mkdir -p "$1"
    awk "${options[@]}" -f "$BATS_TEST_DIRNAME/fixtures/dumps.awk"
}

# Each finding as: rank, how or the ms lost to the nearest 10, and function.
named() {
    trace-read "$1" | comm-hang |
        jq -r 'select(.type == "finding") | "\(.rank) \(.how // (.lost / 1e7 | round * 10)) \(.site // "" | sub(".*: "; ""))"'
}

@test "a stuck rank is named, and its victims are listed as waiting" {
    dumps job stuck=2
    [ "$(named job)" = '2 never_called call2' ]
    [ "$(trace-read job | comm-hang | jq -r 'select(.type == "hang_wait") | "\(.rank)>\(.waits_for)"' | xargs)" = '0>2 1>3 3>2' ]
}

@test "healthy dumps blame nobody, whatever the clocks" {
    for settings in skew=0 skew=40 'ranks=16 tp=4 skew=-7' timed=1; do
        # shellcheck disable=SC2086
        dumps job $settings
        [ -z "$(named job)" ]
        rm -r job
    done
}

@test "the straggler is named with its call and its cost, and not the ranks that it makes late" {
    for layout in 'ranks=4 tp=2' 'ranks=16 tp=4 skew=1000' 'ranks=8 tp=2 timed=1 skew=50'; do
        for before in 0 1 2; do
            # shellcheck disable=SC2086
            dumps job $layout late=3 before=$before
            echo "$layout, before $before: $(named job)"
            [ "$(named job)" = "3 30 call$before" ]
            rm -r job
        done
    done
}

@test "without the straggler's dump, its victims are not blamed" {
    for before in 0 1 2; do
        dumps job ranks=16 tp=4 late=5 before=$before
        rm job/rank_5.json
        [ -z "$(named job)" ]
    done
}

@test "trace-analyze gives the verdict of the pipe, and a page with no steps" {
    for fault in 'late=1' 'stuck=2'; do
        dumps job "$fault" before=0
        trace-analyze -o out job >printed
        trace-read job | comm-hang >records
        diff out/findings.ndjson <(grep -E '^\{"type":"(finding|note)"' records)
        diff out/verdict.md <(trace-write --to markdown records)
        diff <(head -n -2 printed) <(trace-write --to summary records)
    done

    grep -q '<section id="hang">' out/report.html
    grep -q 'Who waits for whom' out/report.html
    [ "$(grep -c -e '<b>\.py' -e 'steps were judged' out/report.html)" = 0 ]
    [ "$(wc -l <out/hang_wait.csv)" = 4 ]
    [ -z "$(trace-analyze -o out --if-changed job)" ]
}

@test "a dump that is cut short is named in each run, and the others are judged" {
    dumps job stuck=2
    truncate -s 500 job/rank_1.json
    for _ in 1 2; do
        run trace-analyze -o out job
        [ "$status" = 1 ]
        [[ $output == *rank_1.json*'could not read all of rank 1'* ]]
        grep -q '"cause":"hang","rank":2,' out/findings.ndjson
    done
}

@test "profiles and dumps in one folder give both verdicts, and no result outlives its data" {
    trace-synth --ranks 4 -o job >/dev/null
    dumps job/dumps stuck=2
    run trace-analyze -o out job
    [ "$status" = 0 ]
    [[ $output == *'The job hangs.'*'From the profiles:'* ]]

    rm -r job/dumps
    run trace-analyze -o out job
    [[ $output != *'The job hangs.'* && ! -e out/hang_wait.csv ]]
}

@test "dumps cannot be compared" {
    dumps job
    trace-synth --ranks 2 -o profiles >/dev/null
    run trace-analyze -o out --against profiles job
    [[ $status == 1 && $output == *'--against needs profiles'* ]]
    run trace-analyze -o out --against job profiles
    [[ $status == 1 && $output == *'--against needs profiles'* ]]
}

@test "calls that are torn from their source are refused" {
    dumps job
    trace-read job | sort >sorted
    run comm-hang sorted
    [[ $status == 1 && $output == *'must follow its source record'* ]]
}

@test "ranks that wait in a pipeline's sends and receives are no stragglers" {
    trace-synth -o job --ranks 32 --tensor 4 --pipeline 2 --seed 3 --hang lagging:5 --device-times >/dev/null
    same "$(trace-read job | comm-hang | pick finding .rank)" 5
}
