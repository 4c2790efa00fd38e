#!/usr/bin/env bats
# What NCCL, RCCL, rocprofv3, HCCL and gzip really write, and input that must not be dropped in silence.
load helpers

# node FILE FIRST COUNT [WORLD]: an export with COUNT processes, from rank FIRST, and no calls yet
node() {
    sqlite3 -bail "$1" "create table StringIds(id, value); insert into StringIds values (1, 'ncclDevKernel_Generic'), (2, 'cuLaunchKernel');
        create table CUPTI_ACTIVITY_KIND_KERNEL(start, end, deviceId, streamId, correlationId, globalPid, shortName, graphNodeId);
        create table CUPTI_ACTIVITY_KIND_RUNTIME(start, end, globalTid, correlationId, nameId);
        create table NVTX_EVENTS(start, end, text, globalTid, jsonText);
        create table MPI_RANKS(globalTid, rank);
        create table META_DATA_CAPTURE(name, value);
        insert into MPI_RANKS select (value + 100) << 24, value from generate_series($2, $2 + $3 - 1);"
    [[ -z ${4:-} ]] || sqlite3 "$1" "insert into META_DATA_CAPTURE values
        ('ENVIRONMENT_VARIABLE', 'SLURM_PROCID=$2'), ('ENVIRONMENT_VARIABLE', 'SLURM_STEP_NUM_TASKS=$4')"
}

# call FILE TIME NAME [PAYLOAD]: a range on each rank. The payload is the arguments of json_object, and may use `rank`.
call() {
    sqlite3 -bail "$1" "insert into NVTX_EVENTS select $2, $2 + 50, '$3', globalTid, json_object(${4:-}) from MPI_RANKS"
}

# launch FILE TIME NAME [PAYLOAD]: the same with a kernel
launch() {
    call "$@"
    sqlite3 -bail "$1" "insert into CUPTI_ACTIVITY_KIND_RUNTIME select $2 + 10, $2 + 20, globalTid, $2, 2 from MPI_RANKS;
        insert into CUPTI_ACTIVITY_KIND_KERNEL select $2 + 30, $2 + 90, rank, 7, $2, globalTid, 1, null from MPI_RANKS"
}

ID="'NCCL communicator ID'"

# comms RANK EXPRESSION OPERAND...
comms() {
    trace-read "${@:3}" | pick span "select(.rank == $1 and .kind == \"comm\") | $2"
}

# pairs FILE: ranks 0 and 2 share a communicator, and so do 1 and 3
pairs() {
    launch "$1" 1000 ncclAllGather "$ID, 7 + rank % 2, 'Message size [bytes]', 100"
    launch "$1" 2000 ncclSend "$ID, 7 + rank % 2, 'Bytes', 8, 'Peer rank', 1 - rank / 2"
}

@test "a communicator's members are those that use it, in one file or in many" {
    wanted='[[1,3],2,200,null] [[1,3],2,8,3]' fields='[.group_ranks, .group_size, .size, .peer]'
    node all.sqlite 0 4 && pairs all.sqlite
    same "$(comms 1 "$fields" all.sqlite)" "$wanted"

    mkdir job
    for rank in 0 1 2 3; do node "job/r$rank.sqlite" "$rank" 1 4 && pairs "job/r$rank.sqlite"; done
    same "$(comms 1 "$fields" job)" "$wanted"

    trace-analyze -o results job >verdict
    has "$(trace-write --to ndjson results/ranks/1.ndjson)" '[1,3]'
}

@test "a group gets no size from its users while a rank of the job is missing" {
    mkdir job
    for rank in 0 1 2; do
        node "job/r$rank.sqlite" "$rank" 1 4
        launch "job/r$rank.sqlite" 1000 ncclAllGather "$ID, 7, 'Message size [bytes]', 100"
    done
    same "$(comms 1 '[.group_size, .size]' job)" '[null,null]'
}

@test "a split states its parent's rank and size, and its key orders the members" {
    node a.sqlite 0 4
    call a.sqlite 100 ncclCommSplit "$ID, 7 + rank % 2, 'No. of ranks', 4, 'Rank', rank, 'Key', 9 - rank"
    launch a.sqlite 1000 ncclSend "$ID, 7 + rank % 2, 'Bytes', 8, 'Peer rank', rank / 2"
    same "$(comms 1 '[.group_ranks, .group_size, .peer]' a.sqlite)" '[[3,1],2,3]'
}

@test "a simulated group is closed like any other" {
    node a.sqlite 0 1
    call a.sqlite 100 ncclGroupStart
    call a.sqlite 200 ncclBroadcast "'Bytes', 1"
    call a.sqlite 300 ncclGroupSimulateEnd
    launch a.sqlite 1000 ncclAllReduce "'Message size [bytes]', 64"
    same "$(comms 0 '[.operation, .size]' a.sqlite)" '["all_reduce",64]'
}

@test "Nsight's spans say what ran in a graph, and whether the host's memory is pinned" {
    sqlite3 -bail a.sqlite ".read '$FIXTURES/gpu/nsight.sql'" \
        'alter table CUPTI_ACTIVITY_KIND_KERNEL add graphNodeId; update CUPTI_ACTIVITY_KIND_KERNEL set graphNodeId = 5 where streamId = 7'
    first='select(.rank == 0 and .step == 5 and (.kind == "compute" or .kind == "comm" or .size == 4))'
    same "$(trace-read a.sqlite | pick span "$first | [.kind, .in_graph, .host_memory]")" \
        '["compute",true,null] ["comm",null,null] ["copy",null,"pinned"]'

    sqlite3 a.sqlite 'update CUPTI_ACTIVITY_KIND_MEMCPY set dstKind = 0' \
        'create table CUPTI_ACTIVITY_KIND_GRAPH_TRACE as select * from CUPTI_ACTIVITY_KIND_KERNEL where streamId = 7' \
        'delete from CUPTI_ACTIVITY_KIND_KERNEL'
    warns 'recorded whole' trace-read a.sqlite
    same "$(pick span "$first | [.name[:10], .in_graph, .host_memory]" <out)" '["CUDA graph",true,null] ["Memcpy Dto",null,"pageable"]'
}

CALLS='"Domain","Function","Process_Id","Thread_Id","Correlation_Id","Start_Timestamp","End_Timestamp"'

# kernel_table NAME
kernel_table() {
    echo '"Kind","Agent_Id","Queue_Id","Kernel_Name","Correlation_Id","Start_Timestamp","End_Timestamp"'
    echo "\"KERNEL_DISPATCH\",\"Agent 2\",1,\"$1\",5,2000,3000"
}

# rccl NAME START END
rccl() {
    echo "\"RCCL_API\",\"$1\",9,9,1,$2,$3"
}

@test "RCCL's outermost call names the operation, also in the one table of rocpd convert" {
    mkdir job
    kernel_table rccl_main_kernel >job/out_kernel_trace.csv
    {
        echo "$CALLS"
        rccl ncclGroupStart 100 110 && rccl ncclSend 200 210 && rccl ncclRecv 300 310 && rccl ncclGroupEnd 400 900
        echo '"HIP_RUNTIME_API","hipExtLaunchKernel",9,9,5,500,600'
    } >job/out_regions_trace.csv
    same "$(comms 0 '[.operation, .launch]' job)" '["send_receive",500]'

    rccl ncclAllToAllv 100 950 >>job/out_regions_trace.csv
    same "$(comms 0 .operation job)" '"all_to_all"'
}

@test "rocprofv3's quotes are read whether they are doubled or not" {
    mkdir job
    kernel_table 'k<"a", "b">' >job/9_kernel_trace.csv
    for text in '{"a": "b", "c": 1}' '{"a":"","c":"d"}' '{"a": "b", "c": 2}' '"' 'say ""x"", y' 'plain, too'; do
        echo "\"MARKER_CORE_API\",\"$text\",9,9,1,100,200"
    done | cat <(echo "$CALLS") - >job/9_marker_api_trace.csv

    trace-read --strict job >out
    same "$(jq -r 'select(.type == "span") | .name' out | paste -sd '|')" \
        'k<"a", "b">|{"a": "b", "c": 1}|{"a":"","c":"d"}|{"a": "b", "c": 2}|"|say "x", y|plain, too'
}

@test "a file that may be a profile is not skipped in silence" {
    mkdir job
    kernel_table gemm >job/9_kernel_trace.csv
    echo "$CALLS" >job/9_rocdecode_api_trace.csv
    echo 'not JSON' >job/old_trace.json
    echo 'Start (ns),Duration (ns),Name' >job/report_cuda_gpu_trace.csv
    span compute gemm 1 2 >job/more.ndjson
    echo 'loss 0.5' >job/train.log

    warns 9_rocdecode_api_trace.csv trace-read job
    for name in old_trace.json report_cuda_gpu_trace.csv more.ndjson; do has "$(<err)" "$name"; done
    [[ $(<err) != *train.log* ]]
}

@test "a record of an unknown type gets a warning from the filters that ignore it" {
    { span compute gemm 0 10 && span compute gemm 20 10 | sed 's/"span"/"spam"/'; } >in
    warns "in: ignored a record of the unknown type 'spam'" trace-overlap in
    warns "unknown type 'spam'" trace-summarize in
    trace-sort --strict in | cmp - in

    echo '{"kind":"compute"}' >in
    warns 'has no type' trace-overlap in
}

@test "a cell that is no plain number is named" {
    printf '%s\n' 'Step Id,Name,Start Time(us),Duration(us)' '3,a,10,1' 'step 3,b,20,1' >kernel_details.csv
    warns "kernel_details.csv:3: left out 'step 3' in the column 'step id'" trace-read kernel_details.csv

    printf '%s\n' 'Component,Timestamp(us),Total Allocated(MB),Total Reserved(MB),Device Type' \
        'PTA,10,4304.9 MB,5000,NPU:0' >memory_record.csv
    warns "memory_record.csv:2: left out '4304.9 MB'" trace-read .
}

@test "the kernel that carries out a collective of HCCL counts once" {
    printf '%s\n' 'Name,Accelerator Core,Start Time(us),Duration(us)' 'AivKernel,COMMUNICATION,10,5' \
        'allreduceAicpuKernel,AI_CPU,20,5' >kernel_details.csv
    same "$(trace-read kernel_details.csv | pick span .kind)" '"comm" "comm"'

    echo 'hcom_allReduce__1_0_1,COMMUNICATION,10,5' >>kernel_details.csv
    same "$(trace-read kernel_details.csv | pick span .kind)" '"control" "control" "comm"'
}

@test "a gather and a scatter move all parts but the root's own over the bus" {
    for name in gather scatter; do
        span comm kernel 0 1000 "\"collective\":\"$name\",\"size\":4000,\"group_size\":4"
    done >in
    same "$(comm-bw in | pick comm_collective '[.bandwidth, .bus_bandwidth]')" '[4,3] [4,3]'
}

@test "a generic kernel that is launched after PyTorch's sends is their batch" {
    event() { printf '{"ph":"X","cat":"%s","name":"%s","pid":%s,"tid":1,"ts":%s,"dur":5,"args":{"correlation":%s}},' "$@"; }
    generic() { event cuda_runtime hipExtLaunchKernel 9 "$1" "$1" && event kernel rccl_main_kernel 0 $(($1 + 10)) "$1"; }
    {
        echo '['
        event cpu_op c10d::send 9 10 0 && event cpu_op c10d::recv_ 9 20 0 && generic 30
        generic 60
        event cpu_op c10d::send 9 80 0 && event cpu_op c10d::allreduce_coalesced_ 9 90 0 && generic 100
        echo ']'
    } >a.json
    same "$(comms 0 .operation a.json)" '"send_receive" null null'
}

@test "a gzip member's header may be cut by any read" {
    # The second member has an extra field, a name and a comment.
    echo '[{"ph":"X","name":"first","ts":1,"dur":1},' | gzip -n >first.gz
    {
        printf '\37\213\10\34\0\0\0\0\0\3\2\0xyab\0cd\0'
        echo '{"ph":"X","name":"last","ts":20000,"dur":1}]' | gzip -n | tail -c +11
    } >second.gz

    for cut in $(seq 21); do
        cat first.gz <(head -c "$cut" second.gz) >start
        { cat start && sleep 0.1 && tail -c "+$((cut + 1))" second.gz; } | trace-read - >out
        same "$(tail -n 1 out | jq .name)" '"last"'
    done
}
