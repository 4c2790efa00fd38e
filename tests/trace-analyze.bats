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
    same "$(jq -c '[.type, .cause, .rank]' result/findings.ndjson)" '["note","truncated",2]'
}

@test "a second run reads only what changed, and leaves no stale table" {
    trace-synth -o job --format ascend --ranks 4
    trace-analyze -o result job
    touch -d yesterday result/ranks/*.ndjson job/rank1*/*/trace_view.json
    trace-analyze -o result job
    same "$(find result/ranks -name '[0-9].ndjson' -mmin -60)" result/ranks/1.ndjson
    trace-synth -o other --ranks 2
    trace-analyze -o result other
    [[ ! -e result/comm_link.csv && ! -e result/ranks/3.ndjson ]]
}

@test "the number of workers and the spelling of paths change nothing" {
    name=$'-a b\'"$x\n\xff'
    trace-synth -o "./$name" --ranks 4
    trace-analyze -j 1 -o "$name.1" -- "$name"
    trace-analyze -j3 --output=three -- "$name"
    diff -r -- "$name.1" three
}
