#!/usr/bin/env bats
# rocprofv3's database, JSON and CSV files. The fixtures are one recording in all three.
load helpers

JSON=$FIXTURES/gpu/results.json

# database FILE [SQL...]: the fixture, changed by the statements
database() {
    mkdir -p "$(dirname "$1")"
    sqlite3 -bail "$1" ".read '$FIXTURES/gpu/rocpd.sql'" "${@:2}"
}

# tables FOLDER PID
tables() {
    local file
    mkdir -p "$1"
    for file in "$FIXTURES"/gpu/908_*.csv; do sed "s/,908,/,$2,/" "$file" >"$1/$2_${file##*908_}"; done
}

# spans OPERAND...: in a fixed order, and without the size of copies, which the CSV files lack
spans() {
    trace-read --strict "$@" >out && jq -c 'select(.type == "span") | del(.size)' out | sort
}

environment() {
    echo "update rocpd_info_process_0a1b set environment = '$1';"
}

@test "kernels are linked to their launch, operator, step and RCCL call" {
    database a.db
    trace-read --strict a.db >out
    same "$(pick source '[.format, .hardware]' <out)" '["rocpd","MI300X"]'
    same "$(pick span 'select(.kind == "compute") | [.name, .dur, .device, .launch, .op, .shapes, .step]' <out)" \
        '["add(float*, int)",3000,1,1200,"aten::add",[[4],[]],3]'
    same "$(pick span 'select(.kind == "comm") | [.name, .tid, .operation]' <out)" '["ncclDevKernel_Generic",4,"all_gather"]'
    same "$(pick span 'select(.kind == "copy") | [.device, .direction, .size, .launch]' <out)" '[1,"to_host",16,2100]'
    same "$(pick span 'select(.kind == "annotation") | [.name, .dur, .pid, .tid]' <out)" '["a \"mark\"",0,908,909]'
    same "$(trace-replay out | pick replay 'select(.step == 3) | .replayed == .recorded')" true
}

@test "the three formats give the same spans" {
    database a.db
    tables csv 908
    same "$(spans a.db | wc -l)" 10
    same "$(spans "$JSON")" "$(spans a.db)"
    same "$(spans csv)" "$(spans a.db)"
}

@test "schema 4 keeps its times and places in tables of their own" {
    database old.db
    database new.db 'create table rocpd_timestamp_0a1b(id integer primary key, value);
        create table rocpd_info_category_0a1b as select id, string as name from rocpd_string_0a1b where id <= 3;
        delete from rocpd_string_0a1b where id <= 3;
        with recursive n(i) as (select 1 union all select i + 1 from n where i < 90) insert into rocpd_timestamp_0a1b select i, i * 100 from n;
        drop view rocpd_kernel_dispatch;
        create table t as select 1 id, 1 tid, null agent_id, null queue_id, 0 stream_id
            union select id + 1, tid, agent_id, queue_id, stream_id from rocpd_kernel_dispatch_0a1b;
        create table k as select id + 1 track_id, kernel_id, start / 100 start_id, end / 100 end_id, event_id from rocpd_kernel_dispatch_0a1b;
        create table r as select 1 track_id, name_id, start / 100 start_id, end / 100 end_id, event_id from rocpd_region_0a1b;
        create table s as select track_id, timestamp / 100 timestamp_id, event_id from rocpd_sample_0a1b;
        create table m as select 1 track_id, name_id, start / 100 start_id, end / 100 end_id, dst_agent_id, src_agent_id, size, event_id
            from rocpd_memory_copy_0a1b'
    for table in track kernel_dispatch region sample memory_copy; do
        sqlite3 new.db "drop table rocpd_${table}_0a1b; alter table ${table:0:1} rename to rocpd_${table}_0a1b"
    done
    same "$(spans new.db)" "$(spans old.db)"
}

@test "sums equal SQL's" {
    database a.db 'with recursive n(i) as (select 3 union all select i + 1 from n where i < 5000)
        insert into rocpd_kernel_dispatch_0a1b select i, 1, 1, 2, 1 + i % 2, i % 3, i % 5, i * 999983, i * 999983 + i * i * 7919 % 9000001, null from n'
    same "$(trace-read a.db | trace-stats --kind compute,comm --by kind | pick stat '[.count, .total]' | tr ' ' '\n' | sort)" \
        "$(sqlite3 a.db 'select json_array(count(*), sum(end - start)) from rocpd_kernel_dispatch group by kernel_id' | sort)"
}

@test "a database says its rank, a launcher's is left out, and a merged one holds several" {
    database job/1_results.db "$(environment '{"SLURM_PROCID":"0","RANK":"3","WORLD_SIZE":"4"}')"
    database job/2_results.db "$(environment '{"RANK":"2"}')"
    database job/3_results.db 'delete from rocpd_kernel_dispatch_0a1b' "$(environment '{"SLURM_PROCID":"2"}')"
    warns 'job/3_results.db: left out' trace-read job
    same "$(pick source '[.rank, .path, .world_size]' <out)" '[2,"job/2_results.db",null] [3,"job/1_results.db",4]'

    sqlite3 job/2_results.db .dump | grep -v '^CREATE VIEW' | sed s/_0a1b/_ffff/g | sqlite3 job/1_results.db
    same "$(trace-read --keep compute job/1_results.db | pick span .rank)" '2 3'
}

@test "the CSV files of one process are one rank, however they are named to us" {
    tables job 11
    tables job 12
    gzip job/12_hip_api_trace.csv
    cp job/11_agent_info.csv job/10_agent_info.csv
    same "$(trace-read --strict job | pick source '[.rank, .path]')" '[0,"job/11_kernel_trace.csv"] [1,"job/12_kernel_trace.csv"]'
    same "$(spans job | wc -l)" 20
    same "$(trace-read --strict job/* | jq -c 'select(.type != "source")' | sort)" "$(spans job)"
    same "$(trace-read job/11_kernel_stats.csv | pick row .calls)" 1
    same "$(trace-read job/11_hip_api_trace.csv | pick span .kind)" '"runtime" "runtime" "runtime"'
}

@test "a recording in several formats is read once" {
    tables job 908
    cp "$JSON" job/908_results.json
    same "$(trace-read --strict job | pick source .format)" '"rocprof-json"'
    database job/908_results.db "$(environment '{"RANK":"1"}')"
    same "$(trace-read --strict job | pick source '[.rank, .format]')" '[1,"rocpd"]'
}

@test "kernels with no stream are told apart by their queues, and HIP's own are copies" {
    printf '%s\n' Agent_Id,Queue_Id,Kernel_Name,Start_Timestamp,End_Timestamp 'GPU 3,1,a,10,20' 'GPU 3,2,__amd_rocclr_fillBufferAligned.kd,10,20' >a.csv
    same "$(trace-read a.csv | pick span '[.kind, .device, .tid]')" '["compute",3,"queue 1"] ["copy",3,"queue 2"]'
}

@test "without the runtime's calls, a kernel is in the step that holds it" {
    tables job 1
    rm job/1_hip_api_trace.csv
    echo 'Total,,,,,,,7100,13000' >>job/1_kernel_trace.csv
    warns 'skipped a row that names nothing' trace-read --keep compute,comm job
    same "$(pick span '[.step, .launch]' <out)" '[3,null] [3,null]'
}

@test "a damaged table is named, with its line" {
    tables job 1
    sed -i s/,1700,/,1.7E+03,/ job/1_hip_api_trace.csv
    fails 1 'job/1_hip_api_trace.csv:3' trace-read job
    : >job/1_hip_api_trace.csv
    fails 1 'job/1_hip_api_trace.csv: it is empty' trace-read job
    same "$(pick source .truncated <out)" true
}

@test "JSON is read in any layout and order, and across the window's ends" {
    jq -S . "$JSON" >sorted.json
    same "$(spans sorted.json)" "$(spans "$JSON")"
    jq -c '.[][0].buffer_records.kernel_dispatch |= [range(20000) as $i | .[0] | .end_timestamp += $i]' "$JSON" | gzip >long.json.gz
    same "$(trace-read long.json.gz | trace-stats --kind compute --by kind | pick stat '[.count, .total]')" "[20000,$((20000 * 3000 + 19999 * 10000))]"
}

@test "JSON that is cut or broken yields what is whole" {
    sed '/"end_timestamp":8000/q' "$JSON" >cut.json
    fails 1 'cut.json: the file is cut short at byte' trace-read cut.json
    same "$(pick span .name <out) $(pick source .truncated <out)" '"add(float*, int)" true'
    warns 'cut short' trace-read --salvage cut.json
    sed 's/"hip_api":/"hip_api"/' "$JSON" >broken.json
    fails 1 'broken.json: the JSON is broken at byte' trace-read broken.json
    cat "$JSON" "$JSON" >two.json
    fails 1 'two.json: more follows' trace-read two.json
}

@test "a database that lacks a table gets an error that names it" {
    for table in info_kernel_symbol event string info_process kernel_dispatch; do
        database "$table.db" "drop table rocpd_${table}_0a1b"
        fails 1 "rocpd_$table" trace-read "$table.db"
    done
}
