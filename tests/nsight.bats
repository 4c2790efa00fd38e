#!/usr/bin/env bats
# The SQLite export of Nsight Systems.
load helpers

# export_to FILE [SQL...]: the fixture, changed by the statements
export_to() {
    mkdir -p "$(dirname "$1")"
    sqlite3 -bail "$1" ".read '$FIXTURES/gpu/nsight.sql'" "${@:2}"
}

# only PID: statements that leave one of the two processes
only() {
    local table
    for table in KERNEL MEMSET MEMCPY SYNCHRONIZATION; do
        echo "delete from CUPTI_ACTIVITY_KIND_$table where globalPid >> 24 & 255 != $1;"
    done
    for table in CUPTI_ACTIVITY_KIND_RUNTIME NVTX_EVENTS; do echo "delete from $table where globalTid & 255 != $1;"; done
}

# variable NAME VALUE
variable() {
    echo "insert into META_DATA_CAPTURE values ('PROCESS_0:ENVIRONMENT_VARIABLE', '$1=\"$2\"');"
}

# first KIND EXPRESSION: of rank 0's first step
first() {
    pick span "select(.rank == 0 and .step == 5 and .kind == \"$1\") | $2"
}

# ranks OPERAND...: each rank with the pid of its process
ranks() {
    trace-read "$@" >out && pick span 'select(.kind == "step" and .step == 5) | [.rank, .pid]' <out
}

@test "kernels, copies, calls and ranges get the names that PyTorch's traces give them" {
    export_to a.sqlite
    trace-read --strict a.sqlite >out
    same "$(pick source '[.rank, .format, .epoch, .hardware, .capacity]' <out | cut -d ' ' -f 1,2)" \
        '[0,"nsight-sqlite","1700000000000000000","NVIDIA H100",80000000000]'
    same "$(first compute '[.name, .ts, .dur, .device, .tid, .launch, .op, .shapes]' <out)" \
        '["void gemm<8>(float const*)",1030000,500000,0,7,1020000,"aten::mm",[[8,4],[4,2]]]'
    same "$(first copy '[.name, .size]' <out)" '["Memcpy DtoH (Device -> Pinned)",4] ["Memset (Device)",64]'
    same "$(first annotation .name <out)" '"FSDP::forward" "ncclAllReduce"'
    same "$(first runtime 'select(.role == "sync") | [.name, .lane]' <out)" '["cudaStreamSynchronize","python"]'
}

@test "a range of PyTorch's is an operator by its seq or its namespace" {
    for text in 'MyFunction, seq = 1' 'torch.ddp::copy, op_id = 2' 'a, b, op_id = 3' 'my::range' 'c10d::x, sizes = [[1, 2'; do
        ranges+=("insert into NVTX_EVENTS(start, end, text, globalTid) values (7, 8, '$text', (1 << 48) + (20 << 24))")
    done
    export_to a.sqlite "${ranges[@]}"
    same "$(trace-read a.sqlite | pick span 'select(.ts == 7) | [.kind, .name]')" \
        '["op","MyFunction"] ["op","torch.ddp::copy"] ["annotation","a, b"] ["annotation","my::range"] ["op","c10d::x"]'
}

@test "sums equal SQL's" {
    export_to a.sqlite 'with recursive n(i) as (select 1 union all select i + 1 from n where i < 5000)
        insert into CUPTI_ACTIVITY_KIND_KERNEL select 5000000 + i * 999983, 5000000 + i * 999983 + i * i * 7919 % 9000001,
            i % 2, 7, null, (1 << 48) + ((20 - i % 2 * 10) << 24), 2, 3, 1 from n'
    same "$(trace-read a.sqlite | trace-stats --kind compute --by kind | pick stat '[.rank, .count, .total]')" \
        "$(sqlite3 a.sqlite 'select json_array(deviceId, count(*), sum(end - start)) from CUPTI_ACTIVITY_KIND_KERNEL
            where shortName = 3 group by deviceId' | paste -sd ' ')"
}

@test "NCCL's ranges give the operation, the group and the size" {
    export_to a.sqlite
    same "$(trace-read a.sqlite | first comm '[.operation, .group_name, .group_ranks, .group_size, .size]')" \
        '["all_reduce","0xf0000000deadbeef",[0,1],2,4096]'

    # A gather's payload is one member's part.
    export_to b.sqlite "update StringIds set value = 'ncclAllGather' where id = 10"
    same "$(trace-read b.sqlite | first comm '[.operation, .size]')" '["all_gather",8192]'
    sqlite3 b.sqlite 'delete from NVTX_EVENTS where textId = 13'
    same "$(trace-read b.sqlite | first comm '[.operation, .size, .group_size]')" '["all_gather",8192,2]'
}

@test "the calls of a group belong to the kernel that its end launches" {
    call() { echo "insert into NVTX_EVENTS(start, end, eventType, text, globalTid, jsonText) values
        ($2, $3, 59, '$1', (1 << 48) + (20 << 24) + 20, '{\"NCCL communicator ID\":17293822572838633199,\"Message size [bytes]\":8,\"Peer rank\":1}');"; }
    export_to a.sqlite 'delete from NVTX_EVENTS where textId = 10' "$(call ncclGroupEnd 1055000 1070000)" \
        "$(call ncclGroupStart 1050000 1050100)" "$(call ncclSend 1051000 1052000)"
    same "$(trace-read a.sqlite | first comm '[.operation, .peer, .size]')" '["send",1,8]'

    sqlite3 a.sqlite "$(call ncclRecv 1053000 1054000)"
    same "$(trace-read a.sqlite | first comm '[.operation, .peer, .size]')" '["send_receive",null,8]'
    sqlite3 a.sqlite "$(call 'nccl:all_to_all, op_id = 4' 1049000 1071000)"
    same "$(trace-read a.sqlite | first comm .operation)" '"all_to_all"'
}

@test "a wait means the latest record of its event, and the replay follows it" {
    export_to a.sqlite
    trace-read a.sqlite >out
    same "$(pick span 'select(.rank == 1 and .kind == "control" and .role == "stream_wait") | [.tid, .awaits_tid, .awaits_until]' <out)" \
        '[20,7,1040000] [20,7,2040000] [20,7,3040000]'
    same "$(trace-replay --scale gemm=0.5 out | pick replay 'select(.step == 6) | [.recorded, .replayed, .gain]')" '[1000000,1000000,250000]'
    has "$(trace-analyze -o result a.sqlite)" '2 ranks, 3 steps'
}

@test "an old export needs only its kernels and their names" {
    sqlite3 old.sqlite "create table StringIds(id, value); insert into StringIds values (1, 'scale(float *)');
        create table CUPTI_ACTIVITY_KIND_KERNEL(demangledName, end, start, correlationId); insert into CUPTI_ACTIVITY_KIND_KERNEL values (1, 90, 50, 3);
        create table CUPTI_ACTIVITY_KIND_RUNTIME(start, end, globalTid, correlationId); insert into CUPTI_ACTIVITY_KIND_RUNTIME values (10, 20, 1 << 24, 3)"
    same "$(trace-read --strict --keep compute old.sqlite | pick span '[.name, .ts, .dur, .launch]')" '["scale(float *)",50,40,10]'
}

@test "times that were exported as dates are not moved again" {
    export_to a.sqlite "$(only 20)" 'delete from NVTX_EVENTS; update TARGET_INFO_SESSION_START_TIME set utcEpochNs = 1000000'
    same "$(trace-read --keep compute a.sqlite | pick span .ts)" '1030000 2030000 3030000'
}

@test "a graph that was recorded whole is computing, with a warning" {
    export_to a.sqlite 'create table CUPTI_ACTIVITY_KIND_GRAPH_TRACE as select 5000000 start, 5000100 end, (1 << 48) + (20 << 24) globalPid, 0 deviceId, 2 graphId'
    warns --cuda-graph-trace=node trace-read a.sqlite
    same "$(pick span 'select(.ts == 5000000) | [.rank, .kind, .name]' <out)" '[0,"compute","CUDA graph 2"]'
}

@test "processes are ranks by MPI, else by their node and the order of their devices" {
    export_to plain.sqlite
    same "$(ranks plain.sqlite)" '[0,20] [1,10]'
    export_to mpi.sqlite 'create table MPI_RANKS(globalTid, rank); insert into MPI_RANKS values ((1 << 48) + (10 << 24) + 11, 4), ((1 << 48) + (20 << 24) + 20, 6)'
    same "$(ranks mpi.sqlite)" '[4,10] [6,20]'

    export_to job/a.sqlite "$(variable SLURM_PROCID 1)"
    export_to job/b.sqlite "$(variable NODE_RANK 0)"
    same "$(ranks --strict job)" '[0,20] [1,10] [2,20] [3,10]'
}

@test "nodes that do not say which they are still share their communicators" {
    export_to job/a.sqlite
    export_to job/b.sqlite
    warns 'read as rank 2' trace-read job
    same "$(pick span 'select(.kind == "comm" and .step == 5) | [.rank, .group_id]' <out | tr -d '"')" \
        '[0,0xf0000000deadbeef] [1,0xf0000000deadbeef] [2,0xf0000000deadbeef] [3,0xf0000000deadbeef]'
}

@test "a folder of one file a rank goes by the environment, else by the names" {
    export_to job/a.sqlite "$(only 10)" "$(variable SLURM_PROCID 0)" "$(variable RANK 3)" "$(variable WORLD_SIZE 4)"
    export_to job/b.sqlite "$(only 20)" "create table TARGET_INFO_SYSTEM_ENV(name, value);
        insert into TARGET_INFO_SYSTEM_ENV values ('DeviceEnvironment', 'A=b;OMPI_COMM_WORLD_RANK=2;C=')"
    same "$(ranks --strict job)" '[2,20] [3,10]'
    same "$(trace-read job/a.sqlite | pick source '[.rank, .world_size]')" '[3,4]'
    same "$(ranks --as-rank 7 job/a.sqlite)" '[7,10]'

    export_to named/rank5.sqlite "$(only 10)" "$(variable SLURM_PROCID 0)"
    export_to named/rank6.sqlite "$(only 20)" "$(variable SLURM_PROCID 0)"
    same "$(ranks --strict named)" '[5,10] [6,20]'
    export_to bare/x.sqlite "$(only 10)"
    export_to bare/y.sqlite "$(only 20)"
    same "$(ranks --strict bare)" '[0,10] [1,20]'
}

@test "captures of one process that follow each other are one rank" {
    export_to job/report.1.sqlite "$(only 10)"
    export_to job/report.2.sqlite "$(only 10)" 'update TARGET_INFO_SESSION_START_TIME set utcEpochNs = utcEpochNs + 5000000'
    same "$(ranks --strict job)" '[0,10] [0,10]'
}

@test "a run is compared with one that PyTorch's profiler recorded" {
    export_to new.sqlite "$(only 20)"
    trace-read new.sqlite | jq -s '{traceEvents: map(select(.type == "span" and .kind != "control") | {ph: "X", pid, tid,
        name: (if .kind == "step" then "ProfilerStep#\(.step)" else .name end), ts: (.ts / 1000), dur: (.dur / 1000),
        cat: {compute: "kernel", comm: "kernel", copy: "gpu_memcpy", runtime: "cuda_runtime", op: "cpu_op"}[.kind],
        args: {correlation: (.launch // .ts), "Input Dims": [[8, 4], [4, 2]]}} | .cat //= "user_annotation")}' >old.json
    trace-analyze -o old old.json >out
    has "$(trace-analyze -o new --against old new.sqlite)" 'No change against the earlier run'
}

@test "a process that runs no kernels is no rank" {
    export_to a.sqlite "insert into NVTX_EVENTS(start, end, eventType, text, globalTid) values (1, 2, 59, 'serve', 5 << 24)"
    warns 'left out a process' trace-read a.sqlite
    same "$(pick source .rank <out)" '0 1'
}

@test "ranges are steps only by a name that says so" {
    steps() {
        rm -f a.sqlite
        export_to a.sqlite "$(only 20)" "update NVTX_EVENTS set text = $1 where text like 'iteration%'"
        trace-read "${@:2}" a.sqlite | pick span 'select(.kind == "step" and .name != "Step") | .step'
    }
    same "$(steps "'ProfilerStep#' || (start / 100000) || ', op_id = 3'")" '10 20 30'
    same "$(steps "'train_step'")" '0 1 2'
    same "$(steps "'Step 4'")" '0 1 2'
    same "$(steps "'stepper'")" ''
    same "$(steps "'stepper'" --step-name stepper)" '0 1 2'
}

@test "a report gets the command that exports it, unless that was done" {
    mkdir job
    echo 'NVIDIA Tegra Profiler Report' >job/a.nsys-rep
    fails 1 'nsys export --type sqlite' trace-read job
    export_to job/a.sqlite
    same "$(ranks --strict job)" '[0,20] [1,10]'
}

@test "a database that lacks tables, is cut or is locked gets an error, and is not changed" {
    export_to a.sqlite
    cp a.sqlite before
    head -c 9000 a.sqlite >cut.sqlite
    fails 1 'cut.sqlite: cannot read the database: it is cut short at byte 9000' trace-read cut.sqlite
    sqlite3 a.sqlite 'begin exclusive' '.shell trace-read a.sqlite 2>locked || :' rollback
    has "$(<locked)" 'a.sqlite: cannot read the database: it is locked'
    trace-read a.sqlite >out
    cmp a.sqlite before

    export_to names.sqlite 'drop table StringIds'
    fails 1 'names.sqlite: the export of Nsight Systems lacks the table StringIds' trace-read names.sqlite
    export_to column.sqlite 'alter table CUPTI_ACTIVITY_KIND_KERNEL drop column end'
    fails 1 'column.sqlite: the table CUPTI_ACTIVITY_KIND_KERNEL has no column end' trace-read column.sqlite
    export_to kernels.sqlite 'drop table CUPTI_ACTIVITY_KIND_KERNEL'
    fails 1 'kernels.sqlite: the export of Nsight Systems has launches but lacks the table CUPTI_ACTIVITY_KIND_KERNEL' trace-read kernels.sqlite
    sqlite3 bare.sqlite 'create table StringIds(id, value)'
    fails 1 'bare.sqlite: the export of Nsight Systems has no table of kernels' trace-read bare.sqlite
}
