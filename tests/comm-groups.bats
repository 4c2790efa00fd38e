#!/usr/bin/env bats
# Communication by group, operation and size: the table, the path, the verdict and the bandwidth.
load helpers

accounted() { trace-summarize | trace-diagnose --tables >tables; }

# call RANK STEP TS DUR OPERATION SIZE, with times in microseconds
call() {
    span comm generic $(($3 * 1000)) $(($4 * 1000)) \
        "\"rank\":$1,\"step\":$2,\"tid\":2,\"operation\":\"$5\",\"collective\":\"$5\",\"size\":$6,\"group_name\":\"dp\",\"group_size\":2,\"site\":\"train.py(9): $5\""
}

# work RANK STEP TS DUR, likewise
work() { span compute k $(($3 * 1000)) $(($4 * 1000)) "\"rank\":$1,\"step\":$2,\"tid\":1"; }

# late_rank: rank 0 waits 4 ms for rank 1, and both then reduce 100 MB in 1 ms. A small all-gather is hidden.
late_rank() {
    work 0 1 0 6000
    work 1 1 0 10000
    call 0 1 1000 100 all_gather 1000
    call 1 1 1000 100 all_gather 1000
    call 0 1 6000 5000 all_reduce 100000000
    call 1 1 10000 1000 all_reduce 100000000
}

# exposed CALLS SIZE [GATHERED]: each step computes for 2 ms, and then reduces for 8 ms. With GATHERED, it also
# gathers that many bytes in 1 ms beside the computing.
exposed() {
    local rank step i
    for rank in 0 1; do
        for step in 1 2 3; do
            work $rank $step $((step * 10000)) 2000
            [ -z "${3-}" ] || call $rank $step $((step * 10000 + 500)) 1000 all_gather "$3"
            for ((i = 0; i < $1; i++)); do
                call $rank $step $((step * 10000 + 2000 + i * 8000 / $1)) $((8000 / $1)) all_reduce "$2"
            done
        done
    done | accounted
    pick finding 'select(.cause == "exposed_communication") | [.summary, .advice, .site]' <tables
}

@test "a row splits its calls into transfer and waiting, and its bandwidth is that of the transfer" {
    late_rank | accounted
    same "$(pick comm_group '[.operation, .size, .calls, .transfer, .waiting, .exposed, .bus_bandwidth]' <tables)" \
        '["all_reduce",134217728,1,1000000,2000000,3000000,100] ["all_gather",1024,1,100000,0,0,0.005]'
    same "$(pick path 'select(.kind == "comm") | [.operation, .group_name, .size]' <tables)" '["all_reduce","dp",100000000]'
}

@test "one rank of a group gives no transfer, and only a lower bound of the bandwidth" {
    late_rank | grep '"rank":0' | accounted
    same "$(pick comm_group 'select(.operation == "all_reduce") | [.dur, .transfer, .waiting, .bus_bandwidth, .best_bus_bandwidth]' <tables)" \
        '[5000000,null,null,null,20]'
}

@test "the rows add up to the ranks' exposed time" {
    local job
    for job in '--fault slow_data:1 --skew 5ms' '--pipeline 4 --fault slow_compute:2' '--warm-up 3 --buckets 4' \
        '--format ascend --fault slow_compute:5 --only 0,1'; do
        rm -rf job
        # shellcheck disable=SC2086 # a list of options
        trace-synth -o job $job >/dev/null
        trace-read job | accounted

        same "$job: $(jq -sc 'def of(type): map(select(.type == type));
            [((of("comm_group") | map(.exposed * .ranks) | add) - (of("rank_summary") | map(.exposed) | add) | fabs < 100),
             (of("comm_group") | all(.exposed <= .dur + 1 and .exposed_transfer <= .transfer + 1))]' tables)" "$job: [true,true]"
    done
}

@test "the verdict names the costliest row, and tells why it is exposed" {
    has "$(exposed 1 800000000)" 'all_reduce in group dp of 2 ranks: 1 call a step, of 800 MB, at a bus bandwidth of 100 GB/s.","Overlap it'
    has "$(exposed 1 800000000)" 'train.py(9): all_reduce'
    has "$(exposed 1 20000000)" '2.5 GB/s. That is low for links'
    has "$(exposed 1 80000000 200000000)" '10 GB/s. Other calls of that group reach 100 GB/s.'
    has "$(exposed 20 1000)" 'Make fewer calls'
}

@test "comm-bw --total leaves the waiting out, and says when it cannot" {
    same "$(late_rank | comm-bw --total | pick comm_collective 'select(.collective == "all_reduce") | [.dur, .transfer, .bus_bandwidth]')" \
        '[5000000,1000000,100] [1000000,1000000,100]'
    has "$(late_rank | grep '"rank":0' | comm-bw --total 2>&1)" 'may hold waiting'
}

# packets SIZE DUR SIZE DUR: an all-reduce that is two transfers, and what each opportunity would save
packets() {
    local link='"dst_rank":1,"transport_type":"SDMA","link_type":"HCCS"'
    {
        span compute k 0 1000000 '"tid":1'
        span comm hcom_allReduce__1_0_1 1000000 $(($2 + $4)) '"tid":2'
        task Memcpy 0 1000000 "$2" "$link,\"size\":$1"
        task Memcpy 0 $((1000000 + $2)) "$4" "$link,\"size\":$3"
    } | accounted
    pick opportunity '[.cause, (.lost / 1e4 | round / 100)]' <tables
}

@test "unaligned and small transfers are given the bandwidth of the others" {
    same "$(packets 20480000 1000000 20480001 3000000)" '["unaligned_transfer",2]'
    same "$(packets 20480000 1000000 2048000 1100000)" '["small_packets",1]'
    same "$(packets 20480000 1000000 20480000 3000000)" ''
}

@test "a stage waits for the peer that lets it go on, and not for a send that stays open meanwhile" {
    p2p() { span comm p2p $(($2 * 1000)) $(($3 * 1000)) "\"rank\":$1,\"step\":1,\"tid\":$((2 + $5)),\"operation\":\"$4\",\"peer\":$5,\"size\":8"; }
    {
        work 0 1 0 6000 && p2p 0 6000 100 send 1
        work 1 1 0 1000 && p2p 1 1000 9100 send 2 && p2p 1 1100 5000 recv 0 && work 1 1 6100 5000
        work 2 1 0 10000 && p2p 2 10000 100 recv 1
    } | accounted
    same "$(pick rank_wait 'select(.rank == 1) | [.peer, .exposed]' <tables)" '[2,100000] [0,4900000]'
}
