#!/usr/bin/env bats
load helpers

# dump RANK CALL...: a call is GROUP:SEQ:OPERATION:SIZE:done or :open. Group 0 is the default one.
dump() {
    local rank=$1
    shift
    mkdir -p "$BATS_TEST_TMPDIR/dumps"
    jq -n '{version: "2.10", pg_config: {}, pg_status: {}, entries: [$ARGS.positional | to_entries[] | .key as $i
        | .value | split(":") | {record_id: $i, pg_id: (.[0] | tonumber),
            process_group: [.[0], if .[0] == "0" then "default_pg" else "undefined" end],
            collective_seq_id: (.[1] | tonumber), p2p_seq_id: 0, is_p2p: false, profiling_name: "gloo:\(.[2])",
            input_sizes: [[.[3] | tonumber]], input_dtypes: ["Float"], time_created_ns: (1000 + $i),
            state: "scheduled", retired: (.[4] == "done")}]}' --args "$@" >"$BATS_TEST_TMPDIR/dumps/rank_$rank.json"
}

verdict() {
    trace-read "$BATS_TEST_TMPDIR/dumps" | comm-hang | jq -sr 'map(select(.cause == "hang" and .how) | "\(.rank):\(.how)") | join(" ")'
}

simulate() {
    rm -rf "$BATS_TEST_TMPDIR/dumps"
    trace-synth -o "$BATS_TEST_TMPDIR/dumps" --ranks 32 --tensor 4 --steps 3 --layers 2 "$@" >/dev/null
}

@test "each kind of fault is named, and no victim" {
    for how in never_called device_stopped no_dump other_call; do
        for recorder in --pipeline=2 --gloo --only-active; do
            simulate --seed 1 "$recorder" --hang "$how:13"
            same "$(verdict)" "13:$how"
        done
    done
}

@test "a victim's missing dump is not blamed" {
    for lost in 12 5 30; do
        simulate --seed 1 --hang never_called:13
        rm "$BATS_TEST_TMPDIR"/dumps/*_"$lost"
        same "$(verdict)" 13:never_called
    done
}

@test "another size is another call, but not in an all-to-all" {
    for rank in 0 1; do dump $rank 0:1:all_reduce:8:open; done
    dump 2 0:1:all_reduce:9:open
    same "$(verdict)" 2:other_call

    for rank in 0 1 2; do dump $rank "0:1:all_to_all:$rank:open"; done
    same "$(verdict)" null:network
}

@test "an even split blames neither side" {
    for rank in 0 1; do dump $rank 0:1:all_reduce:8:open; done
    for rank in 2 3; do dump $rank 0:1:barrier:0:open; done
    same "$(verdict)" null:even_split
}

@test "one call too many" {
    for rank in 0 1 2; do dump $rank 0:1:all_reduce:8:done; done
    dump 3 0:1:all_reduce:8:done 0:2:all_reduce:8:open
    same "$(verdict)" 3:other_call
}

@test "a cycle through two groups" {
    for rank in 0 1 2; do dump $rank 0:1:barrier:0:done 1:1:all_reduce:8:done 1:2:all_reduce:8:open; done
    dump 3 0:1:barrier:0:done 1:1:all_reduce:8:done 0:2:barrier:0:open
    same "$(verdict)" 3:other_call
}

@test "a broadcast that only its root has finished stops no device" {
    dump 0 0:1:barrier:0:done 0:2:broadcast:8:done 0:3:barrier:0:open
    dump 1 0:1:barrier:0:done
    dump 2 0:1:barrier:0:done 0:2:broadcast:8:open
    same "$(verdict)" 1:never_called
}

@test "a call that timed out is not taken for finished" {
    for rank in 0 2; do dump $rank 0:1:all_reduce:8:done 0:2:all_reduce:8:done; done
    dump 1 0:1:all_reduce:8:done
    same "$(verdict)" 1:never_called
}

@test "of two ranks with no dump, either may be the victim" {
    for rank in 0 3; do dump $rank 0:1:all_reduce:8:open; done
    same "$(verdict)" null:undecided
}

@test "a dump that is older than the others is no hang" {
    for rank in 0 1; do dump $rank 0:5:all_reduce:8:done 0:6:all_reduce:8:open; done
    dump 2 0:1:all_reduce:8:open
    same "$(verdict)" ""
}

@test "a ring that has lost the blocking call does not blame the network" {
    simulate --ranks 16 --tensor 2 --pipeline 4 --seed 15 --ring 20 --device-times --hang device_stopped:11
    same "$(verdict)" null:undecided
    [[ $(trace-read "$BATS_TEST_TMPDIR/dumps" | comm-hang | pick finding .summary) == *'first at ranks 3'*7*11*15.* ]]
}

@test "in a group of two, the counters show the device that stopped in a call that has left the ring" {
    for seed in 1 2 3 4 5 6; do
        simulate --ranks 16 --pipeline 2 --seed $seed --ring 20 --hang device_stopped:11
        same "$(verdict)" 11:device_stopped
    done
}

@test "two ranks with no dump are named if neither can be waiting for the other" {
    simulate --ranks 64 --tensor 8 --seed 32 --gloo --hang no_dump:48,no_dump:16
    same "$(verdict)" "16:no_dump 48:no_dump"
}

@test "a device that stops in a send or receive is named though the finished calls are gone" {
    simulate --ranks 16 --tensor 1 --pipeline 2 --seed 73 --only-active --hang device_stopped:1,device_stopped:4
    same "$(verdict)" "1:device_stopped 4:device_stopped"

    simulate --pipeline 4 --seed 100 --ring 100 --hang device_stopped:19
    same "$(verdict)" 19:device_stopped
}

@test "each rank that is waited for and left no dump is named, where waiting ranks leave one" {
    simulate --tensor 8 --seed 44 --hang no_dump:22,no_dump:13
    same "$(verdict)" "13:no_dump 22:no_dump"

    simulate --ranks 16 --tensor 1 --pipeline 2 --seed 95 --ring 20 --hang no_dump:6,no_dump:3
    same "$(verdict)" "3:no_dump 6:no_dump"

    simulate --ranks 64 --tensor 2 --pipeline 4 --seed 1006 --ring 20 --hang no_dump:40
    same "$(verdict)" 40:no_dump
}

@test "a rank with no dump is not named if its peers show that it waits elsewhere" {
    for layout in '--ranks 64 --pipeline 4 --seed 24' '--pipeline 2 --seed 5'; do
        # shellcheck disable=SC2086
        simulate $layout --hang no_dump:18
        rm "$BATS_TEST_TMPDIR"/dumps/*_1
        same "$(verdict)" 18:no_dump
    done
}

@test "a rank with no dump is not named if another one explains all waits" {
    simulate --pipeline 2 --seed 24 --hang no_dump:18
    rm "$BATS_TEST_TMPDIR"/dumps/*_22
    same "$(verdict)" 18:no_dump

    simulate --ranks 64 --pipeline 4 --seed 24 --hang no_dump:18
    rm "$BATS_TEST_TMPDIR"/dumps/*_2
    same "$(verdict)" null:undecided
}

@test "the network is not blamed without naming a stopped device too" {
    for rank in 0 1 2; do dump $rank 0:1:all_reduce:8:open; done
    [[ $(trace-read "$BATS_TEST_TMPDIR/dumps" | comm-hang | pick finding .summary) == *network*device* ]]
}

@test "the peers of a rank that made another call wait for it" {
    for rank in 0 2; do dump $rank 0:1:all_reduce:8:open; done
    dump 1 0:1:barrier:0:open
    same "$(trace-read "$BATS_TEST_TMPDIR/dumps" | comm-hang | pick hang_wait .waits_for | xargs)" "1 null 1"
}
