#!/usr/bin/env bats
# What the readers say of each span: tracepipe-profiles(7).
load helpers

# event CAT NAME PID TID TS DUR [ARGS]: one event, on a line; the times are microseconds
event() {
    printf '{"ph":"X","cat":"%s","name":"%s","pid":%s,"tid":%s,"ts":%s,"dur":%s,"args":{%s}}\n' "$1" "$2" "$3" "$4" "$5" "$6" "${7-}"
}

# host CAT NAME TS DUR [ARGS]: on the main thread
host() {
    event "$1" "$2" 100 100 "$3" "$4" "${5-}"
}

# kernel NAME TS DUR [ARGS]: on stream 7, and its launch 5 microseconds before
kernel() {
    host cuda_runtime cudaLaunchKernel $(($2 - 5)) 2 "\"correlation\":$2"
    event kernel "$1" 0 7 "$2" "$3" "\"correlation\":$2,\"device\":0${4:+,$4}"
}

# document [MEMBERS]: the events on standard input as a trace
document() {
    printf '{%s"traceEvents":[%s]}' "${1:+$1,}" "$(paste -sd ,)"
}

# spans CONDITION EXPRESSION [OPTION...]: of the events on standard input, which MEMBERS may accompany
spans() {
    document "${MEMBERS-}" >trace.json
    trace-read "${@:3}" trace.json | pick span "select($1) | $2"
}

# iterations COUNT [SKIP]: four kernels in 10 ms, COUNT times, without the first SKIP; EXTRA names one more
iterations() {
    local i name place=0 time
    for ((i = 1; i <= $1; i++)); do
        time=$((i * 10000))
        for name in embed ${EXTRA-} gemm ncclDevKernel_AllReduce adam; do
            time=$((time + 1000))
            ((place++ < ${2:-0})) || kernel "$name" $time 900
        done
    done
}

@test "communication is known by its library, its arguments or --comm-name" {
    local name time=0
    for name in 'void vllm::cross_device_reduce_1stage<half>(int)' _ZN7deep_ep9internode8dispatchILi8EEEvPv \
        _Z22ncclKernel_SendRecv_RINGP11ncclDevComm 'quickreduce::twoshot' multimem_all_reduce_kernel \
        triton_fused_all_reduce_0 my_exchange; do
        kernel "$name" $((time += 100)) 10
    done >events
    kernel plain 900 10 '"Collective name":"_allgather_base"' >>events

    same "$(spans '.device == 0' .kind <events)" '"comm" "comm" "comm" "comm" "comm" "compute" "compute" "comm"'
    same "$(spans '.kind == "comm"' .operation --comm-name '^my_' <events)" \
        '"all_reduce" null "send_receive" "all_reduce" "all_reduce" null "all_gather"'
}

@test "the operation comes from the arguments, then the annotation, and only then the kernel's name" {
    {
        host user_annotation nccl:all_to_all 90 20 && kernel ncclKernel_SendRecv 100 10
        host cpu_op record_param_comms 190 20 '"Collective name":"broadcast","In msg nelems":3,"dtype":"Long","Seq":9,"Process Group Name":"4","Process Group Ranks":"[0, 2]"'
        host user_annotation nccl:all_reduce 192 15 && kernel ncclDevKernel_Generic 200 10
        kernel 'ncclKernel_Reduce(void* sendbuff)' 300 10
        kernel ncclKernel_SendRecv 400 10 '"Collective name":"send","Dst Rank":5,"Seq":2'
    } >events
    same "$(spans '.kind == "comm"' '[.operation, .size, .seq, .group_id, .peer]' <events)" \
        '["all_to_all",null,null,null,null] ["broadcast",24,9,"4[0,2]",null] ["reduce",null,null,null,null] ["send",null,null,null,5]'
}

@test "sibling groups differ even when their lists are cut short" {
    {
        kernel nccl 100 10 '"Process Group Name":"1","Process Group Ranks":"[0, 2, ..., 62]"'
        kernel nccl 200 10 '"Process Group Name":"1","Process Group Ranks":"[1, 3, ..., 63]"'
    } >events
    same "$(spans '.kind == "comm"' '[.group_id, .group_ranks]' <events)" '["1[0,2,...,62]",null] ["1[1,3,...,63]",null]'
}

@test "XPU's and MTIA's launches and kernels are linked" {
    {
        host xpu_runtime urEnqueueKernelLaunch 10 2 '"correlation":1' && event kernel a 0 7 20 5 '"correlation":1'
        host mtia_runtime run 30 2 '"correlation":2' && event mtia_ccp_events b 0 7 40 5 '"correlation":2'
    } >events
    same "$(spans '.kind == "compute"' .launch <events)" '10000 30000'
}

@test "roles of the host's calls and frames" {
    {
        host cuda_runtime cudaMalloc 10 1 && host cuda_runtime cudaStreamWaitEvent 20 1 && host cuda_runtime cudaMemcpy 30 1
        host cuda_runtime cudaMemcpyAsync 40 1 '"correlation":1' && event gpu_memcpy 'Memcpy DtoH (Device -> Pageable)' 0 7 41 1 '"correlation":1'
        host cuda_runtime cudaMemcpyAsync 50 1 '"correlation":2' && event gpu_memcpy 'Memcpy HtoD (Pinned -> Device)' 0 7 51 1 '"correlation":2'
        host python_function '<built-in function collect>' 60 1
        host python_function '<built-in method wait of PyCapsule object at 0x1>' 70 1
        host python_function 'threading.py(3): wait' 80 1
        host user_annotation 'enumerate(DataLoader)#next' 90 10
        host python_function '<built-in method wait of PyCapsule object at 0x1>' 92 1
    } >events
    same "$(spans '.pid == 100' .role <events)" '"allocation" "stream_wait" "sync" "sync" "transfer" "gc" "wait" "work" "data" "data"'
    same "$(spans '.name == "cudaMemcpyAsync"' .direction <events)" '"to_host" "to_device"'
}

@test "a very long first call is start-up, unless the device is at work" {
    {
        host cuda_runtime cudaFree 100 200000 && host cuda_runtime cudaFree 300000 200000
        kernel gemm 600000 300000 && host cuda_runtime cudaMalloc 600010 200000
        host cuda_runtime cudaFree 1000000 200000
    } >events
    same "$(spans '.dur == 200000000' .role <events)" '"start_up" "start_up" "allocation" "allocation"'
}

@test "recorded synchronizations say what they wait for" {
    local waits='"wait_on_stream":20,"wait_on_cuda_event_record_corr_id":1'
    {
        host cuda_runtime cudaEventRecord 10 1 '"correlation":1'
        host cuda_runtime cudaStreamWaitEvent 20 1 '"correlation":2' && event cuda_sync 'Stream Wait Event' 0 7 20 1 "\"correlation\":2,$waits"
        host cuda_runtime cudaEventSynchronize 30 5 '"correlation":3' && event cuda_sync 'Event Sync' 0 -1 30 5 "\"correlation\":3,$waits"
        host cuda_runtime cudaEventQuery 40 1 '"correlation":4' && event cuda_sync 'Event Sync' 0 -1 40 1 "\"correlation\":4,$waits"
        host cuda_runtime cudaStreamSynchronize 50 5 '"correlation":5' && event cuda_sync 'Stream Sync' 0 7 50 5 '"correlation":5'
    } >events
    same "$(spans .awaits_tid '[.kind, .role, .awaits_tid, .awaits_until]' <events)" \
        '["control","stream_wait",20,10000] ["runtime","sync",20,10000] ["runtime","sync",7,50000]'
}

@test "the site is the user's line: past the standard library, from an old call stack, and for a backward kernel" {
    {
        host python_function 'train.py(4): step' 1 300 && host python_function 'multiprocessing/pool.py(9): map' 2 200
        host python_function 'threading.py(5): run' 3 150 && host cpu_op aten::mm 90 20 && kernel forward 100 5
        echo '{"ph":"s","cat":"fwdbwd","id":1,"pid":100,"tid":100,"ts":90}'
        event cpu_op MmBackward0 100 101 400 20 && event cuda_runtime cudaLaunchKernel 100 101 405 2 '"correlation":1'
        echo '{"ph":"f","cat":"fwdbwd","id":1,"pid":100,"tid":101,"ts":400}'
        event kernel backward 0 7 410 5 '"correlation":1'
        host cpu_op aten::add 490 20 '"Call stack":"torch/nn.py(1): f;old.py(8): g;old.py(9): main;"' && kernel old 500 5
    } >events
    same "$(spans '.kind == "compute"' .site <events)" '"train.py(4): step" "train.py(4): step" "old.py(8): g"'
    same "$(spans '.kind == "python"' .author <events)" '"user" "library" "library"'
}

@test "linking does not walk a deep stack for each kernel" {
    awk 'BEGIN { n = 60000; printf "["
        for (i = 0; i < n; i++) {
            printf "{\"ph\":\"X\",\"cat\":\"python_function\",\"name\":\"%s(1): f\",\"pid\":1,\"tid\":1,\"ts\":%d,\"dur\":%d},", i ? "torch/a.py" : "main.py", i, 4 * n - 2 * i
            printf "{\"ph\":\"X\",\"cat\":\"cuda_runtime\",\"name\":\"l\",\"pid\":1,\"tid\":1,\"ts\":%d,\"dur\":1,\"args\":{\"correlation\":%d}},", n + i, i
            printf "{\"ph\":\"X\",\"cat\":\"kernel\",\"name\":\"k\",\"pid\":0,\"tid\":1,\"ts\":%d,\"dur\":1,\"args\":{\"correlation\":%d}},", n + i, i
        }
        print "]" }' >deep.json
    same "$(timeout 10 trace-read --keep compute deep.json | grep -c '"site":"main.py(1): f"')" 60000
}

@test "Gloo's spans are communication, each tied to the operator that queued it" {
    {
        host user_annotation ProfilerStep#1 0 100 && host user_annotation ProfilerStep#2 100 100
        host cpu_op c10d::allreduce_ 80 2 '"Input Dims":[[[8]],[]]' && host cpu_op c10d::allreduce_ 90 2 '"Input Dims":[[[3]],[]]'
        event user_annotation gloo:all_reduce 100 102 110 9 '"Input Dims":[[3]],"Input type":["double"]'
        event user_annotation gloo:all_reduce 100 101 111 9 '"Input Dims":[[8]],"Input type":["float"]'
        host cpu_op c10d::send 150 5 '"Concrete Inputs":["","","1","0"],"Input Dims":[[[2]],[],[],[]]' && host user_annotation gloo:send 152 30
    } >events
    MEMBERS='"distributedInfo":{"rank":0,"pg_config":[{"pg_name":"0","ranks":[0,4]}]}'
    same "$(spans '.kind == "comm"' '[.operation, .launch, .step, .size, .peer, .core, .device]' <events)" \
        '["all_reduce",90000,1,24,null,"host",null] ["all_reduce",80000,1,32,null,"host",null] ["send",150000,2,null,4,"host",null]'
    same "$(spans '.name == "c10d::send"' .shapes <events)" '[[[2]],[],[],[]]'

    MEMBERS='"distributedInfo":{"rank":0,"pg_config":[{"pg_name":"0","ranks":[0,1,2]},{"pg_name":"1","ranks":[0,2]}]}'
    same "$(spans '.operation == "send"' '[.peer, .group_id]' <events)" '[null,null]'
}

@test "correlation ids hold only within their process" {
    local rank
    for rank in 0 1; do
        event cuda_runtime launch $((50 + rank)) 1 $((100 + 300 * rank)) 2 '"correlation":1'
        event kernel gemm $rank 7 $((120 + 300 * rank)) 5 '"correlation":1'
    done >events
    same "$(spans '.kind == "compute"' '.ts - .launch' <events)" '20000 20000'
}

@test "a duration that runs far past its stream's next kernels is cut, but not a graph's branch" {
    { kernel long 1000 900000 && kernel a 2000 100 && kernel b 3000 100; } | document >overrun.json
    warns "cut a kernel's duration" trace-read overrun.json
    same "$(pick span 'select(.name == "long") | .dur' <out)" 1000000

    for time in 1000:900000 2000:100 3000:100; do event kernel "k$time" 0 7 "${time%:*}" "${time#*:}" '"correlation":1'; done >events
    same "$(spans '.ts == 1000000' .dur <events)" 900000000
}

@test "steps: a framework's marks reach to the next, and --step-name goes before them" {
    {
        iterations 3
        for i in 1 2 3; do host user_annotation 'step[DECODE bs=8]' ${i}0000 2500 && host user_annotation tick ${i}2500 10; done
        event gpu_user_annotation 'step[DECODE bs=8]' 0 7 11000 2000
    } >events
    same "$(spans '.kind == "compute"' .step <events)" '0 0 0 1 1 1 2 2 2'
    same "$(spans '.kind == "step"' '[.name, .step]' --step-name '^tick$' <events)" '["tick",0] ["tick",1] ["tick",2]'
    same "$(spans '.name == "adam"' .step --step-name '^embed' < <(iterations 3))" '0 1 2'
    warns "matches no span" trace-read --step-name absent trace.json
}

@test "steps: the last optimizer ends each" {
    {
        iterations 3
        for i in 1 2 3; do host user_annotation Optimizer.step#Muon.step ${i}3500 100 && host user_annotation Optimizer.step#Adam.step ${i}3900 200; done
    } >events
    same "$(spans '.kind == "compute"' .step <events)" '0 0 0 1 1 1 2 2 2'
    same "$(spans '.kind == "step"' '.ts + .dur' <events)" '14100000 24100000 34100000'
}

@test "steps: the period cuts whole iterations, with extra kernels or one iteration more" {
    same "$(iterations 4 | spans '.name == "embed" or .name == "adam"' .step)" '0 0 1 1 2 2 3 3'
    same "$({ kernel once 500 10 && EXTRA=spare iterations 5; } | spans '.name == "embed" or .name == "adam"' .step)" '0 0 1 1 2 2 3 3 4 4'
}

@test "steps: recordings that begin anywhere in an iteration are cut at the same place" {
    for skip in 1 2; do
        same "$(iterations 5 $skip | spans '.kind == "step"' '.ts')" '13995000 23995000 33995000 43995000'
    done
}

@test "steps: the layers of one pass are none" {
    same "$({ event python_function 'a.py(1): f' 0 0 1 1 && host python_function 'nn.Module: Net_0' 1 90000 && iterations 6; } | spans .step .step)" ''
    same "$({ kernel first 500 10 && iterations 6 && kernel last 90000 10; } | spans .step .step)" ''
    same "$({ host python_function 'nn.Module: Net_0' 1 90000 && iterations 6; } | spans .step .step)" ''
}

@test "counters are distinct by process, id and key" {
    printf '{"ph":"C","ts":1,%s}\n' '"pid":1,"name":"a","args":{"n":1}' '"pid":2,"name":"a","args":{"n":2}' \
        '"pid":1,"name":"b","id":7,"args":{"n":3}' '"pid":1,"name":"c","args":{"x":4}' '"pid":1,"name":"c","args":{"y":5}' \
        '"pid":1,"name":"d","args":{"value":6,"peak":7,"acc_id":0}' | document >trace.json
    same "$(trace-read trace.json | pick counter '[.name, .value]')" \
        '["a (pid 1)",1] ["a (pid 2)",2] ["b[7]",3] ["c/x",4] ["c/y",5] ["d",6] ["d/peak",7]'
}

@test "async events are paired by category and id, across threads and processes" {
    printf '{"name":"%s","ph":"%s","ts":%s,"pid":%s,"tid":%s,"cat":"net",%s}\n' \
        get b 1 1 1 '"id":"0x1"' get b 2 1 1 '"id":"0x2"' get e 5 1 2 '"id":"0x1"' get e 9 2 1 '"id":"0x2"' \
        own b 1 1 1 '"id2":{"local":1}' own b 2 2 1 '"id2":{"local":1}' own e 3 2 1 '"id2":{"local":1}' own e 8 1 1 '"id2":{"local":1}' >events
    same "$(spans true '[.name, .dur, .category]' <events)" '["get",4000,"net"] ["get",7000,"net"] ["own",7000,"net"] ["own",1000,"net"]'
}

# lanes: the names of Ascend's lanes of communication
lanes() {
    printf '{"ph":"M","name":"%s","pid":9,"tid":%s,"args":{"name":"%s"}}\n' process_name 0 HCCL thread_name 0 'Group 0 Communication' thread_name 1 'Plane 0'
}

@test "Ascend: an operator's name gives its family, its number and its group" {
    mkdir job
    { lanes && event '' hcom_allReduce__128_7_1 9 0 10 5 && event '' hcom_send__128_8_1 9 0 20 5 && event '' hcom_allGather__555_0_2 9 0 30 5; } | document >job/trace_view.json
    echo '{"parallel_group_info": {"group_name_19": {"global_ranks": [0, 2]}, "group_name_5": {"global_ranks": [0, 1]}}}' >job/profiler_metadata.json
    same "$(trace-read job | pick span '[.family, .seq, .group_id, .group_ranks, .peer]')" \
        '["hcom_allReduce",7,"group_name_19",[0,2],null] ["hcom_send",null,"group_name_19",[0,2],2] ["hcom_allGather",1000000000,"555",null,null]'
}

@test "Ascend: send, send, wait begins with a payload, however small" {
    local name time=10
    {
        lanes && event '' hcom_allReduce__1_0_1 9 0 10 50
        for name in RDMASend RDMASend Notify_Wait RDMASend Notify_Wait; do
            event '' $name 9 1 $((time += 5)) 5 '"transport type":"RDMA","size(Byte)":4'
        done
    } | document >trace.json
    same "$(trace-read trace.json | pick comm_task .rdma_type)" '"RDMA_SEND_PAYLOAD" "RDMA_SEND_NOTIFY" null "RDMA_SEND_NOTIFY" null'
}

@test "Ascend: a stream that blocks waits for the record that ends the wait" {
    {
        echo '{"ph":"M","name":"process_name","pid":1,"args":{"name":"CANN"}}'
        echo '{"ph":"M","name":"process_name","pid":2,"args":{"name":"Ascend Hardware"}}'
        event '' aclrtRecordEvent 1 1 5 1 '"connection_id":1'
        event '' a 2 3 10 490 '"Task Type":"AI_CORE"' && event '' EVENT_RECORD 2 3 500 1 '"connection_id":1'
        event '' EVENT_WAIT 2 4 20 483 && event '' b 2 4 510 9 '"Task Type":"AI_CORE"'
    } >events
    same "$(spans '.role == "stream_wait"' '[.tid, .awaits_tid, .awaits_until]' <events)" '[4,3,5000]'
}

@test "Ascend's database: an AivKernel is no computing, and each replay of a graph has its own sub-tasks" {
    sqlite3 profile.db "
        CREATE TABLE STRING_IDS(id, value); INSERT INTO STRING_IDS VALUES (0, 'hcom_allReduce__1_0_1'), (1, 'Memcpy'), (2, 'AivKernel');
        CREATE TABLE TASK(startNs, endNs, globalTaskId); INSERT INTO TASK VALUES (300, 310, 7), (100, 110, 7), (200, 210, 7), (400, 410, 8);
        CREATE TABLE COMPUTE_TASK_INFO(globalTaskId, name); INSERT INTO COMPUTE_TASK_INFO VALUES (8, 2);
        CREATE TABLE COMMUNICATION_OP(startNs, endNs, opName, opId); INSERT INTO COMMUNICATION_OP VALUES (100, 150, 0, 1), (200, 250, 0, 2), (300, 350, 0, 2);
        CREATE TABLE COMMUNICATION_TASK_INFO(globalTaskId, name, taskType, opId); INSERT INTO COMMUNICATION_TASK_INFO VALUES (7, 0, 1, 1), (7, 0, 1, 2), (7, 0, 1, 2);"
    trace-read profile.db >out
    same "$(pick comm_task '[.ts, .iteration]' <out)" '[100,1] [200,2] [300,3]'
    same "$(pick span 'select(.kind == "comm") | .seq' <out)" '0 1000000000 2000000000'
    same "$(pick span 'select(.name == "AivKernel") | .kind' <out)" '"control"'
}

@test "a row of a kernel table with no name is no kernel" {
    printf '%s\n' 'Name,Start Time(us),Duration(us)' MatMul,10,2 Add,20,3 ,30,5 >kernel_details.csv
    warns "names no kernel" trace-read kernel_details.csv
    same "$(pick span .name <out)" '"MatMul" "Add"'
}
