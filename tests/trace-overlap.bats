#!/usr/bin/env bats
load helpers

steps() {
    span step ProfilerStep#1 0 200 '"step":1'
    span comm hcom_receive_1 30 40 '"step":1'
    span compute a 10 30 '"step":1'
    span compute b 20 5 '"step":1'
    span copy c 70 20 '"step":1'
    span compute d 100 10 '"step":1'
    span compute e 150 10 '"step":2'
}

@test "every field of a step" {
    same "$(steps | trace-overlap | pick overlap '[.step, .computing, .communication, .overlapped, .communication_not_overlapped, .free, .bubble, .stage,
        .communication_not_overlapped_and_exclude_receive, .preparing, .gap_before]')" '[1,40,40,10,30,30,40,60,0,10,null] [2,10,0,0,0,0,0,10,0,null,40]'
}

@test "--whole and --lanes" {
    same "$(steps | trace-overlap --whole | pick overlap '[.step, .computing, .free]')" '[null,50,70]'
    same "$(steps | trace-overlap --lanes | pick span 'select(.tid > 1) | [.name, .ts, .dur]')" '["Communication(Not Overlapped)",40,30] ["Free",70,30]'
}

@test "ranks and devices never mix, and the order of the input does not count" {
    { span compute a 0 5 '"rank":1' && span compute a 0 7 '"device":1' && span compute a 1 9 '"device":0'; } >in
    same "$(trace-overlap in | pick overlap '[.rank, .device, .computing]')" '[0,1,7] [0,0,9] [1,null,5]'
    tac in | trace-overlap | cmp - <(trace-overlap in)
}

@test "no device work is said, and is no error" {
    warns "no device work" trace-overlap <(span op a 0 1)
    same "$(<out)" ""
}
