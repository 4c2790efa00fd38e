#!/usr/bin/env bats
# comm-bw, comm-matrix and comm-wait, on the same operators.
load helpers

SDMA='"transport_type":"SDMA"'
PAYLOAD='"rdma_type":"RDMA_SEND_PAYLOAD","dst_rank":8'

operator() {
    task Memcpy 0 0 1000 "$SDMA"',"link_type":"ON_CHIP","size":500'
    task Notify_Wait 1 1000 4000 '"dst_rank":3'
    task Memcpy 1 5000 2000 "$SDMA"',"link_type":"HCCS_SW","size":40000000,"dst_rank":3'
    task Notify_Wait 1 7000 3000 '"dst_rank":3'
    task Notify_Wait 2 0 6000 '"dst_rank":5'
    task RDMASend 2 6000 10 "$PAYLOAD"',"size":600000'
    task RDMASend 2 6010 10 "$PAYLOAD"',"size":400000'
    for ts in 7000 17000 27000 37000; do task Notify_Wait 2 $ts 9000 '"dst_rank":8'; done
}

@test "comm-bw: the main plane's times, and each transport's bandwidth" {
    operator | comm-bw >out
    same "$(pick comm_time '[.ts, .elapse_time, .transit_time, .wait_time, .synchronization_time, .idle_time]' <out)" '[0,0.01,0.002,0.007,0.004,0.001]'
    same "$(pick comm_bandwidth '[.transport_type, .transit_size, .transit_time, .bandwidth, .large_packet_ratio]' <out)" '["RDMA",1,0.04,25,1] ["HCCS",40,0.002,20000,1]'
    same "$(operator | jq -c '.master = (.plane == 2)' | comm-bw | pick comm_time '[.elapse_time, .transit_time, .wait_time]')" '[0.046,0.04,0.006]'
}

@test "comm-bw: an RDMA transfer cut short is skipped, and a send needs two tasks only" {
    operator | head -n -2 >in
    warns "skipped an RDMA transfer" comm-bw in
    same "$(pick comm_bandwidth .transport_type <out)" '"HCCS"'
    same "$(OP=hcom_Send_1 operator | head -n -2 | comm-bw | pick comm_packet '[.package_size, .total_duration]')" '[40,0.002] [1,0.02]'
}

@test "comm-bw: bus bandwidth by collective" {
    for name in allreduce _allgather_base all_to_allv broadcast; do span comm k 0 100 "\"collective\":\"$name\",\"size\":1000,\"group_size\":4"; done >in
    same "$(comm-bw in | pick comm_collective .bus_bandwidth)" '15 7.5 7.5 10'
}

@test "comm-matrix: links, and --total in both" {
    same "$(operator | comm-matrix | pick comm_link '[.src_rank, .dst_rank, .transport_type, .transit_size]')" '[0,0,"LOCAL",0.0005] [0,3,"HCCS",40] [0,8,"RDMA",1]'
    { operator && OP=second operator; } >in
    same "$(comm-matrix --total in | pick comm_link '[.op_name, .transit_size]')" '[null,0.001] [null,80] [null,2]'
    same "$(comm-bw --total in | pick comm_time .wait_time) $(comm-bw --total in | pick comm_packet .count)" '0.014 2 2'
}

@test "comm-wait: planes are not added, and waits inside an RDMA transfer do not count" {
    same "$(operator | comm-wait | pick comm_wait '[.peer, .wait]')" '[3,7000]'
    same "$(operator | jq -c '.global_dst_rank = .dst_rank + 16' | comm-wait | pick comm_wait '[.peer, .peer_scope]')" '[19,"job"]'
}

@test "comm-wait: without sub-tasks the shortest member came last, whatever the clocks" {
    group='"step":1,"group_name":"g","group_size":3'
    { span comm nccl 0 50 "$group" && span comm nccl 9000 10 "$group,\"rank\":1" && span comm nccl 70 30 "$group,\"rank\":2" &&
        span comm ncclSendRecv 99 5 "$group"; } >in
    same "$(comm-wait --strict in | pick comm_wait '[.rank, .peer, .wait]')" '[0,1,40] [2,1,20]'
    warns "members are missing" comm-wait <(head -n 2 in)
    warns "no collective could be matched" comm-wait <(head -n 1 in)
    warns "counts of collectives differ" comm-wait in <(span comm nccl 500 5 "$group")
    same "$(<out)" ""
}
