#!/usr/bin/env bats
# Which files make which rank, and what is said of those that are not read.
load helpers

# events PID START [STEP]: one step of 1000 us with one kernel, as members of a list
events() {
    printf '{"ph":"X","cat":"user_annotation","name":"ProfilerStep#%s","pid":%s,"tid":1,"ts":%s,"dur":1000},' "${3:-1}" "$1" "$2"
    printf '{"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":%s,"tid":1,"ts":%s,"dur":5,"args":{"correlation":1}},' "$1" $(($2 + 10))
    printf '{"ph":"X","cat":"kernel","name":"gemm","pid":%s,"tid":7,"ts":%s,"dur":500,"args":{"correlation":1}}' "${GPU:-0}" $(($2 + 30))
}

# kineto FILE RANK PID START [STEP]: RANK may be empty
kineto() {
    mkdir -p "$(dirname "$1")"
    printf '{%s"traceEvents":[%s]}' "${2:+\"distributedInfo\":{\"rank\":$2,\"world_size\":${WORLD:-2}\},}" "$(events "${@:3}")" >"$1"
}

# host_only FILE [RANK]
host_only() {
    mkdir -p "$(dirname "$1")"
    printf '{%s"traceEvents":[{"ph":"X","cat":"cpu_op","name":"serve","pid":9,"tid":9,"ts":1000,"dur":900}]}' \
        "${2:+\"distributedInfo\":{\"rank\":$2\},}" >"$1"
}

# kernels FILE START: an Ascend kernel list
kernels() {
    mkdir -p "$(dirname "$1")"
    printf 'Op Name,Task Type,Task Start Time(us),Task Duration(us)\nMatMul,AI_CORE,%s,100\n' "$2" >"$1"
}

# results FOLDER [STEP]: the vendor's table of steps and its communication
results() {
    mkdir -p "$1"
    printf 'Step,Computing,Communication(Not Overlapped),Overlapped,Free\n%s,100.5,20,7,3.25\n' "${2:-13}" >"$1/step_trace_time.csv"
    jq -n --arg step "step${2:-13}" --argjson start "$((${2:-13} * 1000 - 8000)).5" '{($step): {p2p: {}, collective: {
        "hcom_allReduce__612_4_1@5612": {"Communication Time Info": {"Start Timestamp(us)": $start, "Elapse Time(ms)": 0.25}},
        "Total Op Info": {"Communication Time Info": {"Start Timestamp(us)": 1, "Elapse Time(ms)": 0.25}}}}}' >"$1/communication.json"
}

# The rank and the path of each source in `out`.
sources() {
    jq -r 'select(.type == "source") | "\(.rank):\(.path)"' out | paste -sd ' '
}

# read_as WANTED OPERAND...: with no warning
read_as() {
    trace-read --strict "${@:2}" >out
    same "$(sources)" "$1"
}

# marks_db FILE [SQL]
marks_db() {
    sqlite3 "$1" "${2-}" 'create table StepTrace(index_id, model_id, timestamp, stream_id, task_id, tag_id);
        insert into StepTrace values(1, 1, 100, 0, 0, 0)' >/dev/null
}

@test "ranks: the file's word, the files beside it, the path, the device, then the next free number" {
    for folder in a b/deep rank_7 device_5 device_2; do kineto job/$folder/x.json '' 1 1000; done
    kineto job/rank_7/own.json 2 1 1000
    echo '{"rank_id": 0}' >job/b/profiler_info_0.json
    read_as '0:job/b/deep/x.json 1:job/device_2/x.json 2:job/rank_7/own.json 3:job/a/x.json 5:job/device_5/x.json 7:job/rank_7/x.json' job
    read_as 9:job/rank_7/own.json --as-rank 9 job/rank_7/own.json
}

@test "the rank is found after the events, and before a list of groups that is longer than any window" {
    mkdir job
    { printf '{"traceEvents":[%s' "$(events 1 1000)" && yes ',{"ph":"i","name":"tick","ts":1500}' | head -n 90000 || :; } >job/a.json
    echo '],"distributedInfo":{"rank":3}}' >>job/a.json
    printf '{"distributedInfo":{"rank":5,"pg_config":[%s]},"traceEvents":[%s]}' "$(seq -s , 300000)" "$(events 2 1000)" >job/b.json
    read_as '3:job/a.json 5:job/b.json' job
    gzip -1 job/*
    read_as '3:job/a.json.gz 5:job/b.json.gz' job
    read_as '3:job/a.json.gz' job/a.json.gz
}

@test "a rank below 0 is reported" {
    kineto rank4.json -1 1 1000
    warns "rank4.json: it says that its rank is -1" trace-read rank4.json
    same "$(sources)" 4:rank4.json
}

@test "a rank's cycles and roles are all read, in the order of time" {
    kineto job/n_50.1700000003000.pt.trace.json 0 50 9000 8
    kineto job/n_50.1700000001000.pt.trace.json 0 50 1000 2
    kineto job/actor.json 1 61 5000
    kineto job/rollout.json 1 62 1000
    wanted='0:job/n_50.1700000001000.pt.trace.json 0:job/n_50.1700000003000.pt.trace.json 1:job/rollout.json 1:job/actor.json'
    read_as "$wanted" job
    trace-read --strict job/n* job/rollout.json job/actor.json >out
    same "$(sources)" "$wanted"
}

@test "cycles that differ only in their base time, or overlap by a last kernel, follow each other" {
    mkdir job
    for base in 2000000000 1000000000; do
        printf '{"traceEvents":[%s],"baseTimeNanoseconds":%s}' "$(events 1 1000)" $base | gzip >job/rank0_${base::1}.json.gz
    done
    kineto job/rank1_a.json '' 2 1000
    kineto job/rank1_b.json '' 3 1950
    read_as '0:job/rank0_1.json.gz 0:job/rank0_2.json.gz 1:job/rank1_a.json 1:job/rank1_b.json' job
}

@test "workers with no rank keep their cycles together, and other files stay apart" {
    for host in a b; do
        kineto job/${host}_50.1700000001000.pt.trace.json '' 50 1000
        kineto job/${host}_50.1700000003000.pt.trace.json '' 50 9000
    done
    kineto job/before.json '' 7 20000
    kineto job/later.json '' 7 30000
    kineto job/step10.json '' 8 1000
    kineto job/step20.json '' 8 9000
    trace-read --strict job >out
    same "$(pick source .rank <out)" '0 0 1 1 2 3 4 4'
}

@test "a worker's file with no rank takes that of its other files" {
    kineto job/n_50.1700000001000.pt.trace.json '' 50 1000
    kineto job/n_50.1700000003000.pt.trace.json 1 50 9000
    trace-read --strict job >out
    same "$(pick source .rank <out)" '1 1'
}

@test "msprof's slices are one rank, however they were cut, and an export made again is read once" {
    for prof in a b; do
        kernels job/PROF_$prof/mindstudio_profiler_output/op_summary_slice_0_20260101000000.csv 1000
        kernels job/PROF_$prof/mindstudio_profiler_output/op_summary_slice_1_20260101000001.csv 1010
    done
    trace-read --strict job >out
    same "$(pick source .rank <out)" '0 0 1 1'

    for slice in 0 1; do kernels job/PROF_a/mindstudio_profiler_output/op_summary_slice_${slice}_20260202000000.csv 10${slice}0; done
    warns "op_summary_slice_1_20260202000000.csv: left out, because it holds the same recording" trace-read job
    same "$(pick source .rank <out)" '0 0 1 1'
}

@test "each stretch of time is read from its richest profile" {
    mkdir -p job/rank0/{first,second}
    cp "$FIXTURES"/{ascend.json,kernel_details.csv} job/rank0/first
    mv job/rank0/first/{ascend,trace_view}.json
    results job/rank0/first
    kernels job/rank0/second/kernel_details.csv 1736408999000000
    kernels job/rank0/exported/op_summary.csv 1736408999000000
    read_as '0:job/rank0/first/trace_view.json 0:job/rank0/second/kernel_details.csv' job
}

@test "the recordings of one torch_npu worker are one rank, with or without a number" {
    for worker in host_50 host_51; do
        for time in 1 2; do
            kernels job/${worker}_2026010100000${time}_ascend_pt/ASCEND_PROFILER_OUTPUT/kernel_details.csv ${time}000
            kernels job/${worker}_2026010100000${time}_ascend_pt/PROF_$time/mindstudio_profiler_output/op_summary.csv ${time}000
        done
    done
    trace-read --strict job >out
    same "$(pick source '[.rank, (.path | test("kernel_details"))]' <out)" '[0,true] [0,true] [1,true] [1,true]'
}

@test "replicas get ranks of their own, also with cycles, and with a file missing" {
    for dp in 0 1; do
        for tp in 0 1; do
            kineto job/1700000000.5-TP-$tp-DP-$dp.trace.json $tp 5$tp 100$dp
            kineto job/1700000009.5-TP-$tp-DP-$dp.trace.json $tp 5$tp $((9001 - dp))
        done
    done
    warns "TP-0-DP-1.trace.json: read as rank 2, because another file is rank 0 too" trace-read job
    same "$(pick source '[.rank, .replica, .own_rank, .path[-20:-11]]' <out)" "$(
        printf '%s\n' '[0,0,null,"TP-0-DP-0"]'{,} '[1,0,null,"TP-1-DP-0"]'{,} '[2,1,0,"TP-0-DP-1"]'{,} '[3,1,1,"TP-1-DP-1"]'{,} | paste -sd ' '
    )"

    rm job/*TP-1-DP-0*
    warns "TP-0-DP-0.trace.json: read as rank 2" trace-read job
    same "$(pick source '"\(.rank) \(.path[-20:-11])"' <out)" \
        '"0 TP-0-DP-1" "0 TP-0-DP-1" "1 TP-1-DP-1" "1 TP-1-DP-1" "2 TP-0-DP-0" "2 TP-0-DP-0"'
}

@test "the groups of replicas are kept apart" {
    collective='{"ph":"X","cat":"kernel","name":"ncclDevKernel_AllReduce","pid":0,"tid":20,"ts":1600,"dur":9,
        "args":{"Process Group Name":"0","Process Group Ranks":"[0, 1]","Group size":2}}'
    mkdir -p job/dp{0,1}
    for dp in 0 1; do
        for tp in 0 1; do
            kineto plain.json $tp 5$dp$tp 1000
            jq -c ".traceEvents += [$collective]" plain.json >job/dp$dp/tp$tp.json
        done
    done
    trace-read job >out
    same "$(pick span 'select(.kind == "comm") | .group_ranks' <out)" '[0,1] [0,1] [2,3] [2,3]'
    same "$(jq -r 'select(.kind == "comm") | .group_id' out | uniq -c | awk '{ print $1 }' | paste -sd ' ')" '2 2'
}

@test "a trace that merges ranks is split by their labels, their processes or their arguments" {
    delays() { pick span 'select(.kind == "compute") | [.rank, .ts - .launch, .step]' <out; }
    echo "[$(GPU='"[TP01] 1"' events '"[TP01] 51"' 1005 7),$(GPU='"[TP00] 0"' events '"[TP00] 50"' 1000 3)]" >labels.json
    echo "[$(events 60 1000 3),$(GPU=1 events 50 1205 7)]" >processes.json
    for file in labels.json processes.json; do
        read_as "0:$file 1:$file" $file
        same "$(delays)" '[0,20000,3] [1,20000,7]'
    done

    jq -c 'map(.args.rank = if .pid == 60 or .pid == 0 then 4 else 6 end)' processes.json >arguments.json
    read_as '4:arguments.json 6:arguments.json' arguments.json
    same "$(delays)" '[4,20000,3] [6,20000,7]'
    read_as 9:arguments.json --as-rank 9 arguments.json
}

@test "a merged trace keeps its ranks beside other files, and is left out beside its parts" {
    mkdir job
    echo "[$(GPU='"[TP00] 0"' events '"[TP00] 50"' 1000),$(GPU='"[TP01] 1"' events '"[TP01] 51"' 1000)]" >job/merged.json
    kineto job/a.json '' 70 1000
    read_as '0:job/merged.json 1:job/merged.json 2:job/a.json' job

    echo "[$(events 60 1000),$(GPU=1 events 50 1205)]" >by_process.json
    read_as '0:by_process.json 1:by_process.json 2:job/a.json' by_process.json job/a.json

    rm job/a.json
    kineto job/TP-0.json 0 50 1000
    kineto job/TP-1.json 1 51 1000
    warns "job/merged.json: left out, because it merges job/TP-0.json" trace-read job
    same "$(sources)" '0:job/TP-0.json 1:job/TP-1.json'
}

@test "steps that are derived go on counting in a rank's next file" {
    for cycle in 1 2; do
        echo "{\"distributedInfo\":{\"rank\":0},\"traceEvents\":[$(events 5 ${cycle}1000),$(events 5 ${cycle}3000)]}" |
            sed 's/ProfilerStep#1/iteration/g' >$cycle.json
    done
    trace-read --step-name iteration 1.json 2.json >out
    same "$(pick span 'select(.kind == "step") | .step' <out) $(pick source .step_basis <out)" '0 1 2 3 "option" "option"'
}

@test "a copy is read once from a folder, and as another rank when it is named" {
    kineto job/a.json 2 1 1000
    gzip <job/a.json >job/b.json.gz
    warns "job/b.json.gz: left out, because it holds the same recording as job/a.json" trace-read job
    same "$(sources)" 2:job/a.json
    warns "b.json.gz: read as rank 0, because another file is rank 2" trace-read job/*
}

@test "a front end or a driver is no rank, and takes no number" {
    host_only job/a_front.json
    kineto job/b.json '' 1 1000
    kineto job/c.json '' 2 1000
    warns "a_front.json: left out as a front end" trace-read job
    same "$(sources)" '0:job/b.json 1:job/c.json'

    host_only rival/driver.json 0
    kineto rival/worker.json 0 1 1000
    host_only rival/without_device.json 1
    warns "driver.json: left out as a front end" trace-read rival
    same "$(sources)" '0:rival/worker.json 1:rival/without_device.json'

    host_only cpu/a.json
    host_only cpu/b.json
    read_as '0:cpu/a.json 1:cpu/b.json' cpu
}

@test "device work in the middle of a long file makes it a rank" {
    kineto job/b.json '' 2 1000
    filler() { yes '{"ph":"X","cat":"cpu_op","name":"add","pid":1,"ts":1500},' | head -n 40000 || :; }
    { echo '{"traceEvents":[' && filler && events 1 1000 && echo , && filler && echo '{}]}'; } >job/a.json
    read_as '0:job/a.json 1:job/b.json' --keep compute job
}

@test "a rank with only the vendor's results is read from those" {
    results job/rank_1/out
    echo '{"parallel_group_info": {"g": {"group_name": "pp", "group_rank": 0, "global_ranks": [0, 1, 2]}}}' >job/rank_1/profiler_metadata.json
    echo '{"config": {"experimental_config": {"_profiler_level": "Level1"}}}' >job/rank_1/profiler_info.json
    results job/rank_1/later 14
    trace-read --strict job >out
    same "$(pick source '[.rank, .stage, .stage_count, .level]' <out)" '[1,1,3,1] [1,1,3,1]'
    same "$(pick rank_step '[.step, .wall, .computing, .exposed, .idle]' <out)" '[13,123750,100500,20000,3250] [14,123750,100500,20000,3250]'
    same "$(pick span 'select(.step == 13) | [.kind, .name, .ts, .dur, .group_name]' <out)" '["comm","hcom_allReduce__612_4_1",5000500,250000,"5612"]'

    trace-read job/rank_1/out/step_trace_time.csv >out
    same "$(pick row .computing <out)" 100.5

    head -c 100 job/rank_1/later/communication.json >job/rank_1/out/communication.json
    fails 1 "out/communication.json: its JSON is cut short" trace-read job
    : >job/rank_1/out/step_trace_time.csv
    rm job/rank_1/out/communication.json
    fails 1 "out/step_trace_time.csv: empty" trace-read job
}

@test "analysis.db gives the same, and results of no rank beside a profile are not read" {
    mkdir -p job/rank1
    sqlite3 job/rank1/analysis.db "create table StepTraceTime(step, computing, communication_not_overlapped, free);
        create table CommAnalyzerTime(hccl_op_name, group_name, start_timestamp, elapse_time, step);
        insert into StepTraceTime values('13', 100.5, 20, 3.25);
        insert into CommAnalyzerTime values('hcom_allReduce__612_4_1', '5612', 1736410576431651.0, 0.25, 'step13')"
    kernels job/rank0/kernel_details.csv 1736410576431000
    results job/analyze
    read_as '0:job/rank0/kernel_details.csv 1:job/rank1/analysis.db' job
    same "$(pick rank_step '[.rank, .step, .wall]' <out)" '[1,13,123750]'
    same "$(pick span 'select(.rank == 1) | [.ts, .dur, .step]' <out)" '[410576431651000,250000,13]'
}

@test "a profile of a kind that is not read is named once a folder, with what to do" {
    kineto job/rank0.json 0 1 1000
    echo 'NVIDIA Tegra Profiler Report 2026' | tee job/report{1,2,3} >/dev/null
    touch job/{host.xplane.pb,run.pftrace}
    sqlite3 job/trace.db 'create table rocpd_api(id)'
    warns "job/report1 and 2 more beside it: a report of Nsight Systems, which is not read; " trace-read job
    for part in XPlane traceconv rpd2tracing 'nsys export'; do has "$(<err)" "$part"; done
    same "$(sources)" 0:job/rank0.json
    fails 1 "job/report1: a report of Nsight Systems" trace-read job/report1
}

@test "a raw recording is named only until it has been parsed" {
    kernels job/a_ascend_pt/ASCEND_PROFILER_OUTPUT/kernel_details.csv 1000
    mkdir -p job/{a,b}_ascend_pt/FRAMEWORK
    echo raw | tee job/{a,b}_ascend_pt/FRAMEWORK/torch.op_range >/dev/null
    warns "b_ascend_pt/FRAMEWORK/torch.op_range: a raw recording" trace-read job
    same "$(wc -l <err)" 1
}

@test "an empty or damaged file is named if its siblings are profiles" {
    kineto job/worker0.json '' 1 1000
    touch job/{worker1.json,notes.json}
    gzip <job/worker0.json | head -c 12 >job/worker2.json.gz
    fails 1 "job/worker1.json: empty" trace-read job
    has "$(<err)" "job/worker2.json.gz: the gzip stream is cut short"
    same "$(wc -l <err)" 2
}

@test "a worker reads a unit as trace-read does, and its summary says what is left out" {
    for dp in 0 1; do
        for tp in 0 1; do kineto "job/a=b/TP-$tp-DP-$dp.trace.json" $tp 5$tp 100$dp; done
    done
    echo '{"parallel_group_info": {"g": {"group_name": "pp", "global_ranks": [0, 1]}}}' >job/profiler_metadata.json
    trace-read job >out
    trace-analyze -o result job >/dev/null
    fields='[.rank, .replica, .own_rank, .stage, .stage_count, .world_size]'
    same "$(cat result/ranks/[0-3].ndjson | pick source "$fields")" "$(pick source "$fields" <out)"

    kineto empty/rank0.json 0 1 1000
    echo '{"traceEvents":[]}' >empty/rank1.json
    trace-analyze -o again empty >/dev/null
    same "$(pick source 'select(.left_out) | [.rank, .left_out]' <again/ranks/1.ndjson)" '[1,"empty"]'
}

@test "the results of a pipeline are no input" {
    mkdir job
    printf 'a,b\n1,2\n' >job/mine.csv
    kineto rank0.json 0 1 1000
    trace-analyze -o job/out rank0.json >/dev/null
    trace-read job >out
    same "$(sources)" 0:job/mine.csv
}

@test "the stamp covers every slice and side file, and their absence" {
    mkdir -p job/device_0/data
    head -c 40 /dev/zero >job/device_0/data/ts_track.data.0.slice_0
    changes() {
        trace-read --list --null job >now
        run -1 cmp -s now before
        mv now before
    }
    trace-read --list --null job >before
    head -c 40 /dev/zero >job/device_0/data/ts_track.data.0.slice_1
    changes
    echo '{"DeviceInfo": [{"hwts_frequency": "50"}]}' >job/device_0/info.json.0
    changes
    echo '{}' >job/profiler_metadata.json
    changes
    echo '{"more": 1}' >job/profiler_metadata.json
    changes
    rm job/profiler_metadata.json
    changes
    trace-read --list --null job | cmp - before
}

@test "--tick-mhz holds for marks that come as records, with or without a source" {
    marks 0@100 4@200 >bare.ndjson
    trace-read --tick-mhz 50 bare.ndjson >out
    same "$(pick source '[.rank, .tick_mhz]' <out)" '[0,50]'
    trace-read --tick-mhz 25 out >again
    same "$(pick source .tick_mhz <again) $(grep -c '"mark"' again)" '25 2'
}

@test "--encoding is checked, and reaches the readers" {
    printf 'name,size\ncaf\xe9,1\n' >t.csv
    trace-read --strict --encoding latin1 t.csv >out
    same "$(pick row .name <out)" '"café"'
    fails 2 "--encoding takes a name" trace-read --encoding runes t.csv
}

@test "a write-ahead log is honoured, also behind a symbolic link, and nothing is changed or left" {
    mkdir live data tmp
    marks_db live/a.db 'pragma journal_mode = wal'
    sqlite3 live/a.db 'insert into StepTrace values(1, 1, 200, 0, 0, 4)' '.shell cp live/a.db live/a.db-wal data'
    ln -s data/a.db link.db
    cksum data/* >before
    for path in data/a.db link.db; do
        TMPDIR=$PWD/tmp trace-read $path >out
        same "$(pick mark .timestamp <out)" '100 200'
    done
    cksum data/* | cmp - before
    same "$(ls -A tmp)" ''
    TMPDIR=/nowhere fails 1 "set TMPDIR" trace-read link.db
}

@test "a hot journal is rolled back in a copy, and a locked database is named" {
    mkdir live data
    marks_db live/a.db
    sqlite3 live/a.db 'pragma cache_size = 1; begin; update StepTrace set timestamp = 999;
        create table filler as select randomblob(500000)' '.shell cp live/a.db* data' '.shell trace-read live/a.db 2>locked || :' rollback
    has "$(<locked)" "live/a.db: cannot read the database: it is locked"
    cksum data/* >before
    trace-read data/a.db >out
    same "$(pick mark .timestamp <out)" 100
    cksum data/* | cmp - before
}

@test "a database that is cut, or has no tables, says so" {
    mkdir job
    marks_db whole.db
    head -c 5000 whole.db >job/ascend_pytorch_profiler_0.db
    sqlite3 job/ascend_pytorch_profiler_1.db 'create table t(a); drop table t'
    sqlite3 job/ascend_pytorch_profiler_2.db 'create table other(a)'
    fails 1 "profiler_0.db: cannot read the database: it is cut short at byte 5000 of 8192" trace-read job
    has "$(<err)" "profiler_1.db: the database has no tables"
    has "$(<err)" "profiler_2.db: the database has none of the tables of a profile"
}

@test "in a folder of summaries, the bulky records are read once" {
    trace-synth -o job --ranks 4 --steps 24 --layers 8 >truth
    trace-analyze -o result job >verdict
    mkdir kept
    cp result/ranks/2.{ndjson,bulk.ndjson.gz} kept
    same "$(trace-read kept | pick span .name)" "$(gunzip <kept/2.bulk.ndjson.gz | pick span .name)"
    has "$(trace-read kept | pick span .kind)" comm
}
