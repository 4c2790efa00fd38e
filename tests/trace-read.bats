#!/usr/bin/env bats
load helpers

# trace EVENT...: these events between two valid ones
trace() {
    printf '{"traceEvents":[{"ph":"X","name":"first","ts":1,"dur":1}'
    printf ',%s' "$@"
    printf ',{"ph":"X","name":"last","ts":9,"dur":1}]}'
}

@test "Kineto: device work has its launch, operator, frame and the step that issued it" {
    trace-read "$FIXTURES/kineto.json" >out
    same "$(pick source '[.rank, .epoch, .world_size, .format]' <out)" '[2,"1750000000000000000",4,"kineto"]'
    same "$(pick span 'select(.name == "gemm") | [.ts, .launch, .issue, .step, .op, .site, .shapes, .device, .lane]' <out)" \
        '[151001,11000,11000,1,"aten::mm","mytorch/train.py(3): step",[[2,3],[3,4]],4,"stream 7"]'
    same "$(pick span 'select(.kind == "comm") | [.step, .size, .group_ranks, .group_name]' <out)" '[2,2000,[0,1,2,3],"3"]'
    same "$(pick span 'select(.kind == "copy") | [.step, .launch, .size]' <out)" '[null,null,64]'
    same "$(pick span 'select(.kind == "step") | .step' <out)" '1 2'
    same "$(pick span 'select(.name == "outer") | [.dur, .pid, .tid]' <out)" '[20000,"app","99999999999999999999"]'
    has "$(<out)" '"name":"memory/free","ts":31000,"value":12345678901234.5678'
}

@test "Ascend: kinds, the task queue, the way back to the forward line, and sub-tasks" {
    mkdir job
    cp "$FIXTURES/ascend.json" job/trace_view.json
    echo '{"parallel_group_info": {"tp": {"global_ranks": [4, 5]}}}' >job/profiler_metadata.json
    trace-read job >out
    same "$(pick span 'select(.pid == 71) | .kind' <out)" '"compute" "copy" "control" "control"'
    same "$(pick span 'select(.name == "MatMul") | [.launch, .issue, .step, .op, .site]' <out)" \
        '[408883000125212,408883000112000,7,"aclnnMm","net.py(12): forward"]'
    same "$(pick comm_task '[.op_name, .group_name, .plane, .step, .dst_rank, .global_src_rank, .rdma_type]' <out)" \
        '["hcom_allReduce__5_0_1","tp",3,7,null,4,"RDMA_SEND_PAYLOAD"]'
    same "$(grep -c Computing out)" 0
}

@test "Ascend's trace and database give the same links and figures, at level 0 too" {
    for level in 0 1; do
        for format in ascend ascend-db; do
            trace-synth -o $format$level --format $format --level $level --ranks 4 --tensor 2 --steps 2
            trace-read $format$level >records
            { pick span 'select(.kind == "compute") | [.rank, .ts, .dur, .step, .launch, .issue, .op, .site, .shapes]' <records &&
                trace-overlap --pass records | comm-bw --pass | grep -E '"type":"(overlap|comm_time|comm_bandwidth)'; } >$format.out
        done
        cmp ascend.out ascend-db.out
    done
    has "$(<ascend.out)" '"aten::linear","model.py(88): forward","4096,1024"'
}

@test "a database is read from gzip and from a pipe, leaves nothing beside it, and a corrupt one is named" {
    trace-synth -o job --format ascend-db --ranks 2 --only 1
    cp job/*/*/*.db "a #1?.db"
    sqlite3 "a #1?.db" 'pragma journal_mode=wal; drop table AICORE_FREQ; alter table TASK drop column streamId' >/dev/null
    trace-read "a #1?.db" | tail -n +2 >plain
    same "$(echo a*)" "a #1?.db"
    gzip <"a #1?.db" | trace-read | tail -n +2 | cmp - plain
    head -c 9000 "a #1?.db" >cut.db
    fails 1 "cut.db: cannot read" trace-read cut.db
}

@test "hccl_single_device.db gives sub-tasks from both tables" {
    mkdir -p PROF_1/device_4/sqlite
    echo '{"rank_id": "2"}' >PROF_1/device_4/info.json.4
    sqlite3 PROF_1/device_4/sqlite/hccl_single_device.db "
        create table HCCLTaskSingleDevice(op_name, hccl_name, timestamp, duration, is_master, remote_rank);
        create table KfcTask(duration, timestamp, hccl_name, op_name);
        insert into HCCLTaskSingleDevice values('op', 'Notify_Wait', 100, 7.5, 1, 4294967295);
        insert into KfcTask values(1, 200, 'Memcpy', 'kfc')"
    same "$(trace-read PROF_1 | pick comm_task '[.rank, .device, .op_name, .ts, .dur, .master, .dst_rank]')" \
        '[2,4,"op",100,8,true,null] [2,4,"kfc",200,1,null,null]'
}

@test "kernel_details.csv, also as a spreadsheet saves it" {
    wanted='["compute",408883000000125,10500,3] ["comm",408883000020000,1250250,3] ["compute",408883002000500,2250,4]'
    same "$(trace-read "$FIXTURES/kernel_details.csv" | pick span '[.kind, .ts, .dur, .step]')" "$wanted"
    printf '%s\r\n' 'Kernels, run 2' '' 'STEP_ID; op name ;Task Type;Task Start Time(us);Task Duration(us)' \
        '3;MatMul;AI_CORE;1736408883000000,125;10,5' ';;;;' '3;x;HCCL;1736408883000020;1.250,25' '4;Add;N/A;1736408883002000,5;2,25' |
        iconv -t utf-16 >saved.csv
    same "$(trace-read saved.csv | pick span '[.kind, .ts, .dur, .step]')" "$wanted"
    printf 'Name,Start Time(us),Duration(us)\na,1.73641E+15,2\n' >rounded.csv
    fails 1 "rounded.csv:2: the column 'start time(us)'" trace-read rounded.csv
}

@test "flaws are repaired, with one counted warning" {
    trace $'{"ph":"X","name":"a\x01\xff","ts":2}' '{"ph":"X","name":"C:\tmp\x\","ts":3}' '{"ph":"X","name":"n","ts":4,"args":{"a":-inf,"b":,"c":not set}}' >t.json
    warns "t.json: repaired JSON" trace-read --args t.json
    has "$(<err)" "(3 times)"
    same "$(pick span .name <out)" '"first" "a\u0001�" "C:\\tmp\\x\\" "n" "last"'
    has "$(<out)" '"args":{"a":null,"b":null,"c":null}'
}

@test "a broken event costs only itself, wherever it stands" {
    for broken in '{"ph":"X","name":"a"b","ts":2}' '{"ph":"X","name":"{"k": [{"x": 1}], "n": 2}","ts":2}' '{"ph":"X","ts":2,"args":{"a":1}' \
        '{"ph":"X","ts":"soon"}' '{"ph" "X"}' 'null' '{"ph":"X","ts":2}}'; do
        trace "$broken" >t.json
        warns "skipped a broken event" trace-read t.json
        same "$(pick span 'select(.name != "") | .name' <out)" '"first" "last"'
    done
    echo '{"traceEvents":[{"ph":"X","name":"first","ts":1},{"ph":"X","name":"a"b"}],"baseTimeNanoseconds":5}' >t.json
    warns "skipped a broken event" trace-read t.json
    same "$(pick span .ts <out)" 1005
}

@test "a file cut at any byte yields what is whole, and says so" {
    trace '{"ph":"X","name":"m","ts":4,"args":{"a":[1,"x"]}}' >whole.json
    for ((size = 17; size < $(wc -c <whole.json); size += 3)); do
        head -c $size whole.json >cut.json
        fails 1 "cut.json: the file is cut short at byte $size" trace-read cut.json
        same "$(grep -c span out)" $(((size >= 56) + (size >= 106) + (size >= 146)))
    done
    gzip <whole.json | head -c -4 >cut.gz
    warns "gzip stream is cut short" trace-read --salvage cut.gz
    same "$(pick source .truncated <out) $(grep -c span out)" "true 3"
}

@test "events that cannot be true are dropped, and do not set the epoch" {
    echo '[{"ph":"X","cat":"kernel","ts":0,"dur":0},{"ph":"X","ts":5,"dur":-1},{"ph":"X","ts":5,"dur":7e11},{"ph":"X","ts":1700000000000001,"dur":1},' >t.json
    warns "never timed" trace-read t.json
    has "$(<err)" "over 7 days (2 times)"
    same "$(jq -c '.epoch // .ts' out | paste -s)" $'"1700000000000000000"\t1000'
}

@test "threads, gzip and pipes change nothing, even with decoys and broken events at the seams" {
    awk 'BEGIN { printf "["; for (i = 1; i <= 60000; i++) printf "{\"ph\":\"X\",\"name\":\"n%d%s\",\"tid\":%d,\"ts\":%d,\"dur\":1,\"args\":{\"pad\":\"%0200d\",\"l\":[{},{\"ph\":\"X\",\"ts\":1}]}},", i % 97, i % 9999 ? "" : "\"", i % 5, i, 0; print "]" }' >t.json
    trace-read -j 1 t.json 2>one.err | tail -n +2 >one
    for jobs in 2 3 4; do
        trace-read -j $jobs t.json 2>err | tail -n +2 | cmp - one
        cmp err one.err
    done
    trace-synth -o job --format ascend --ranks 2 --only 0 --steps 500
    trace-read -j 1 job | tail -n +2 >one
    trace-read -j 3 job | tail -n +2 | cmp - one
    gzip -1 job/*/*/trace_view.json
    trace-read -j 2 job | tail -n +2 | cmp - one
}

@test "an unreadable profile is named, and the others are read" {
    trace-synth -o job --ranks 3
    : >job/rank-1.pt.trace.json
    fails 1 "rank-1.pt.trace.json: empty" trace-read job
    same "$(pick source .rank <out)" "0 2"
}

@test "--keep, --epoch, and records passed on" {
    trace-read --keep comm,counter --epoch 1750000000000001000 "$FIXTURES/kineto.json" >out
    same "$(jq -c '[.type, .ts]' out | paste -sd ' ')" '["source",null] ["span",155000] ["counter",30000] ["counter",30000]'
    trace-read out | cmp - out
    fails 2 "'kernel' is neither" trace-read --keep kernel out
}
