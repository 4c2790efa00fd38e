#!/usr/bin/env bats
load helpers

# Simulates 24 ranks into `job` as JSON, and the truth into `truth`.
simulate() {
    rm -rf job
    trace-synth -o job --ranks 24 --tensor 4 --json "$@" >truth
}

# Prints the ranks for whose dumps the filter is true.
ranks_where() {
    jq -n "[inputs | select($1) | input_filename | scan(\"[0-9]+\") | tonumber] | sort" -c job/*
}

@test "a healthy job finishes every call, and has no truth" {
    simulate --pipeline 3 --hang none
    [ "$(ranks_where 'all(.entries[]; .retired) | not')" = '[]' ]
    [ ! -s truth ]
}

@test "a rank that never calls blocks all others, and alone has nothing unfinished" {
    for seed in 1 2 3 4 5; do
        simulate --pipeline 3 --hang never_called:13 --seed "$seed"
        [ "$(ranks_where 'all(.entries[]; .retired)')" = '[13]' ]
        [ "$(jq -c '[.rank, .cause, .how]' truth)" = '[13,"hang","never_called"]' ]
    done
}

@test "a stopped device is one call behind its peers" {
    simulate --tensor 1 --hang device_stopped:5
    [ "$(jq -sc 'map(.pg_status["0"].last_completed_collective | tonumber) | [max - min, (min as $m | indices($m) | length)]' job/*)" = '[1,1]' ]
}

@test "a dead rank leaves no dump, and a ring keeps the last calls" {
    simulate --gloo --hang no_dump:7 --ring 5
    [ ! -e job/trace_rank_7.json ]
    [ "$(ranks_where '(.entries | length == 5) and .entries[0].record_id > 0 and (.entries[4].retired | not)' | jq length)" = 23 ]
}

@test "a pickle holds what the JSON holds, and stacks" {
    simulate --pipeline 2 --hang other_call:3 --device-times
    trace-synth -o pickles --ranks 24 --tensor 4 --pipeline 2 --hang other_call:3 --device-times >/dev/null
    python3 - <<'END'
import json, pickle
ours, theirs = pickle.load(open("pickles/trace_rank_3", "rb")), json.load(open("job/trace_rank_3.json"))
assert ours["pg_config"] == theirs["pg_config"] and len(ours["entries"]) == len(theirs["entries"]) > 100
for entry, expected in zip(ours["entries"], theirs["entries"]):
    assert entry.pop("frames")[-1]["name"] == "train"
    assert json.loads(json.dumps(entry).replace("null", "0")) == expected
END
}

@test "a hang that cannot be simulated is a misuse" {
    for options in '--hang stuck:1' '--hang no_dump' '--hang no_dump:8' '--ring 5' '--hang none --gzip' \
        '--hang none --gloo --pipeline 2' '--ranks 2 --hang other_call:0'; do
        # shellcheck disable=SC2086
        run trace-synth -o job $options
        [ "$status" = 2 ]
    done
    [ ! -e job ]
}
