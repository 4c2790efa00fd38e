#!/usr/bin/env bats
load helpers

KINETO=$FIXTURES/resources/kineto.json ASCEND=$FIXTURES/resources/rank0_ascend_pt

@test "PyTorch's memory events become allocations in time order, with their totals as counters" {
    trace-read "$KINETO" >in
    same "$(pick allocation '[.size, .device, .op, .step]' <in)" \
        '[500,1,null,3] [8,null,null,3] [3000,1,"aten::mm",3] [-500,1,null,3] [-200,1,null,3]'
    same "$(pick counter 'select(.device) | .value' <in)" '1500 8000 4500 4000 3800'
    same "$(pick span 'select(.name == "[memory]")' <in)" ''
    same "$(trace-read --keep allocation "$KINETO" | jq -r .type | uniq | paste -sd ' ')" 'source allocation'
}

@test "the peak, what is live at it, and the step" {
    warns 'a free has no allocation' trace-memory <(trace-read "$KINETO")
    same "$(pick memory_peak '[.device, .allocated, .reserved, .capacity, .ts, .step, .op, .site]' <out)" \
        '[1,4500,8000,10000,1011000,3,"aten::mm","train.py(7): step"] [null,8,null,null,1006000,3,null,"train.py(7): step"]'
    same "$(pick memory_live 'select(.device) | [.bytes, .count, .op, .before_recording]' <out)" \
        '[3000,1,"aten::mm",false] [1000,null,null,true] [500,1,null,false]'
    same "$(pick memory_step 'select(.device) | [.step, .start, .peak, .growth]' <out)" '[3,1000,4500,2800]'
}

@test "Ascend's tables go with the kernels beside them, in units of 1024" {
    trace-read "$ASCEND" | trace-memory --strict >out
    same "$(pick memory_peak '[.device, .allocated, .reserved, .step, .op]' <out)" '[2,3670016,8388608,4,"aten::to"]'
    same "$(pick memory_live '[.bytes, .op]' <out)" '[2097152,null] [1048576,"aten::matmul"] [524288,"aten::to"]'
}

@test "a table of memory may be saved with semicolons" {
    cp -r "$ASCEND" job
    tr , ';' <"$ASCEND/operator_memory.csv" >job/operator_memory.csv
    same "$(trace-read --strict job | pick allocation .size)" '1048576 524288 -1048576'
}

@test "the totals alone give the peak, and a broken table costs only itself" {
    cp -r "$ASCEND" job
    printf 'Name,Size\na,1\n' >job/operator_memory.csv
    warns 'operator_memory.csv: it lacks Size(KB)' trace-read job
    same "$(pick span 'select(.kind == "compute") | .name' <out)" '"product" "product" "cast"'
    same "$(trace-memory out | jq -c 'select(.type != "source") | [.type, .allocated // .peak]' | paste -sd ' ')" \
        '["memory_peak",3670016] ["memory_step",3670016]'
}

@test "in another order there is only the peak; with no events, the option is named" {
    warns 'not in time order' trace-memory <(trace-read "$KINETO" | grep '"device":1' | tac)
    same "$(jq -c '[.type, .allocated]' out)" '["memory_peak",4500]'
    warns 'profile_memory=True' trace-memory <(span compute a 0 5)
    fails 1 'a size that memory can have' trace-memory <<<'{"type":"allocation","ts":1,"size":1,"allocated":-4}'
}

# random_allocations SEED COUNT
random_allocations() {
    awk -v seed="$1" -v count="$2" "$AWK_RANDOM"'BEGIN {
        total = 7000
        for (ts = 1; ts <= count; ts++) {
            address = int(random() * 40) + 1
            size = held[address] ? -held[address] : int(random() * 1000) + 1
            held[address] += size
            total += size
            printf "{\"type\":\"allocation\",\"ts\":%d,\"device\":0,\"size\":%d,\"address\":%d,\"allocated\":%d,\"op\":\"op%d\"}\n",
                ts, size, address, total, random() * 5
        } }'
}

@test "property: what is live at the peak is what a replay up to it leaves" {
    for seed in 1 2 3 4 5; do
        random_allocations "$seed" 400 >in
        same "$(trace-memory in | jq -sc 'map(select(.op and .bytes) | [.op, .bytes, .count]) | sort')" "$(jq -sc '
            (map(.allocated) | index(max)) as $peak | .[:$peak + 1] | group_by(.address) | map(last | select(.size > 0)) |
            group_by(.op) | map([.[0].op, (map(.size) | add), length])' in)"
    done
}

@test "the curve in the tables is short, and keeps the peak" {
    random_allocations 9 20000 >in
    trace-summarize --tables in 2>err >out
    same "$(jq -s 'map(select(.type == "counter")) | length <= 513 and length > 200 and map(.ts) == (map(.ts) | sort)' out)" true
    same "$(jq -s 'map(.value) | max' out)" "$(jq -s 'map(.allocated) | max' in)"
}

# notes CAPACITY_MB GROWTH_MB EXTRA_MB: the notes on four ranks that use 1000 MB, of which rank 2 uses more
notes() {
    jq -nc --argjson capacity "$1" --argjson growth "$2" --argjson extra "$3" '
        range(4) as $rank | {type: "source", $rank, capacity: ($capacity * 1e6)},
        (range(4) as $step | ($step * 1e6) as $ts | (if $rank == 2 then $extra else 0 end + 1000 + $step * $growth) as $start |
         {type: "span", kind: "compute", name: "work", $rank, $step, $ts, dur: 1e6},
         {type: "allocation", $rank, $step, $ts, device: 0, size: 1e7, allocated: (($start + 10) * 1e6)},
         {type: "allocation", $rank, $step, ts: ($ts + 5), device: 0, size: (($growth - 10) * 1e6), allocated: (($start + $growth) * 1e6)})' |
        trace-summarize | trace-diagnose | pick note 'select(.cause | startswith("memory")) | [.cause, .rank, .evidence.growth // .evidence.allocated]'
}

@test "the verdict has one note each for growth, a full device and a rank that stands out" {
    same "$(notes 2000 0 20)" ''
    same "$(notes 2000 3 0)" '["memory_growth",0,3000000]'
    same "$(notes 1070 0 20)" '["memory_near_capacity",2,1030000000]'
    same "$(notes 2000 0 300)" '["memory_imbalance",2,1310000000]'
}

@test "trace-analyze writes the tables of both filters" {
    trace-analyze -o result "$KINETO" >verdict
    for type in efficiency utilization memory_peak memory_live memory_step; do
        same "$(<result/$type.ndjson)" "$(trace-read "$KINETO" | trace-efficiency --pass 2>err | trace-memory --pass 2>err | grep "^{\"type\":\"$type\"")"
    done
}

@test "the graph engine's blocks in Ascend's database are not the framework's" {
    sqlite3 ascend_pytorch_profiler_0.db <"$ROOT/tests/fuzz/ascend.sql"
    sqlite3 ascend_pytorch_profiler_0.db 'drop table if exists OP_MEMORY; drop table if exists MEMORY_RECORD;
        create table OP_MEMORY (size, allocationTime, allocationTotalAllocated, allocationTotalReserved, streamPtr, deviceId);
        insert into OP_MEMORY values (100, 1000, 900, 2000, 7, 0), (30, 2000, 30, 5000, null, 0), (50, 3000, 950, 2000, 7, 0)'

    trace-read ascend_pytorch_profiler_0.db >records
    [ "$(jq -sc 'map(select(.name == "memory allocated").value)' records)" = '[900,950]' ]
    [ "$(trace-memory records | jq 'select(.type == "memory_peak").reserved')" = 2000 ]
}
