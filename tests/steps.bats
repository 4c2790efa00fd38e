#!/usr/bin/env bats
# Step marks: their readers, trace-reorder, trace-iter, trace-getnext and step-tables.
load helpers

tables() { trace-sort -u | trace-reorder | trace-iter --pass | trace-getnext --pass | grep -v '"mark"'; }

# raw TAG TIME: one record of a ts_track file
raw() {
    /usr/bin/python3 -c 'import struct, sys
sys.stdout.buffer.write(struct.pack("<BB6xQQQHHH2x", 0, int(sys.argv[3]), int(sys.argv[2]), 1, 2**64 - 1, 0x805, 9, int(sys.argv[1])))' "$1" "$2" "${3:-10}"
}

@test "trace-reorder: overlapping runs come apart, and a mark with no group is counted" {
    marks 20000@0 0@1 2@2 0@3 10000@4 20000@5 3@6 2@7 4@8 10001@9 1@10 60000@11 3@12 >in
    warns "dropped a fetch or collective mark" trace-reorder in
    same "$(pick mark .timestamp <out)" "1 2 4 6 8 10 11 3 5 7 9 12"
}

@test "unsorted marks are an error that names trace-sort, and give no table" {
    marks 0@5 1@6 0@1 1@2 >backward
    { marks 0@1 && MARK='"model_id":2' marks 0@2 && marks 1@3; } >mixed
    for filter in trace-reorder trace-iter trace-getnext; do
        for file in backward mixed; do
            fails 1 trace-sort $filter $file
            same "$(<out)" ""
        done
    done
}

@test "trace-iter: iterations, all-reduces and user steps" {
    { marks 0@10 2@12 10000@13/1 10000@14/2 10001@15/1 3@16 4@20 2@27 3@28 4@30 1@31 && MARK='"model_id":1,"index_id":5' marks 60000@9 60001@25; } | tables >out
    same "$(pick iteration '[.index_id, .iter_id, .step_start, .iteration_time, .fp_bp_time, .grad_refresh_bound, .data_aug_bound]' <out)" '[1,1,10,10,4,4,null] [2,2,20,10,1,2,2]'
    same "$(pick all_reduce '[.index_id, .iteration_end, .start, .end]' <out)" '[1,20,13,15] [1,20,14,null]'
    same "$(pick step_time '[.index_id, .step_start, .step_end]' <out)" '[5,9,25]'
}

@test "lost marks cost only their own rows, and are counted" {
    warns "no length" trace-iter <(marks 0@1 1@1 0@2 1@5 0@6)
    has "$(<err)" "no end mark"
    same "$(pick iteration .index_id <out)" 2
    warns "no partner (3 times)" trace-getnext <(marks 0@0 20001@1 20000@2 20000@3 20001@4 20000@5 1@6 0@7 20001@8)
    same "$(pick getnext '[.start_time, .end_time]' <out)" '[3,4]'
}

@test "property: shuffling marks of distinct times changes nothing" {
    for seed in 1 2 3; do
        random_marks $seed 3000 >in
        tables <in >wanted
        (($(wc -l <wanted) > 300))
        awk -v seed=7 "$AWK_RANDOM"'{ print random() "\t" $0 }' in | sort | cut -f 2 | tables | cmp - wanted
    done
}

@test "property: ranks together equal ranks apart, and trace-summarize equals the filters" {
    for rank in 0 1 2; do random_marks $((rank + 1)) 2000 $rank | tee -a all | tables; done | sort >apart
    tac all | tables | sort | cmp - apart
    cat all all | trace-summarize --tables | grep -E '"type":"(iteration|all_reduce|step_time|getnext)"' | sort | cmp - apart
}

@test "trace-read: raw slices are joined in numeric order, in either layout" {
    data=PROF_1/device_3/data
    mkdir -p $data
    { raw 0 100 && raw 7 1 3 && raw 2 200 && raw 1 300; } | split -b 14 -d -a 2 - part
    for part in part*; do mv "$part" "$data/ts_track.data.3.slice_$((10#${part#part}))"; done
    touch $data/ts_track.data.3.slice_0.done
    same "$(trace-read PROF_1 | pick mark '[.rank, .model_id, .stream_id, .tag_id, .timestamp]')" \
        '[3,"18446744073709551615",5,0,100] [3,"18446744073709551615",5,2,200] [3,"18446744073709551615",5,1,300]'
    same "$(trace-read --new-marks PROF_1/*/data/*[0-9] | pick mark '[.tag_id, .stream_id]')" '[2053,9] [2053,9] [2053,9]'
    rm PROF_1/*/data/*_9
    fails 1 "slice_9: this slice is missing" trace-read PROF_1
    same "$(pick mark .timestamp <out)" "100 200"
}

@test "trace-read: marks from a spreadsheet, but none that it has rounded" {
    printf '\xef\xbb\xbfExport\r\n\r\nTag ID;TIME_STAMP;rank\r\n0;"1 000";4\r\n;;\r\n1,0;2000;4\r\n' >m.csv
    same "$(trace-read m.csv | pick mark '[.rank, .model_id, .tag_id, .timestamp]')" '[4,0,0,1000] [4,0,1,2000]'
    printf 'tag_id,timestamp\n0,1.16241E+12\n' >m.csv
    fails 1 "m.csv:2: the column 'timestamp'" trace-read m.csv
}

prof() {
    mkdir -p "PROF_1/device_$1/sqlite"
    echo '{"DeviceInfo": [{"hwts_frequency": "50"}]}' >"PROF_1/device_$1/info.json.$1"
    sqlite3 "PROF_1/device_$1/sqlite/step_trace.db" "
        create table StepTrace(index_id, model_id, timestamp, stream_id, tag_id);
        create table ModelWithQ(index_id, model_id, timestamp, tag_id);
        insert into StepTrace values (1,1,100,2,0), (1,1,110,2,20000), (1,1,120,2,20001), (1,1,150,2,2), (1,1,160,3,10000), (1,1,185,3,10001),
            (1,1,200,2,3), (1,1,301,2,4), (7,1,90,0,60000), (7,1,400,0,60001);
        insert into ModelWithQ values (1,9,10,0), (1,9,20,1)"
}

@test "step-tables writes msprof's files for every device" {
    prof 0 && prof 4
    step-tables -o result PROF_1
    same "$(sqlite3 result/device_4/trace.db 'select * from training_trace; select * from all_reduce; select * from get_next' | paste -sd ' ')" \
        '4|9|1|0|0|20|10|0|0|0 4|1|1|150|200|301|201|50|101|130 4|1|7|0|0|400|310|0|0|0 4|1|1|301|160|185 1|1|110|120'
    same "$(sqlite3 result/device_0/step_trace.db 'select * from step_trace_data; select * from StepTime' | paste -sd ' ')" '1|9|10|20|1 1|1|100|301|2 7|1|90|400|7'
    same "$(tail -n 1 result/device_4/step_trace.csv)" '4,1,3,4,6.02,4.02,1,2.02,2.6,1,3.2,0.5'
    trace-analyze -o verdict PROF_1
    same "$(pick iteration '[.rank, .iteration_time]' <verdict/iteration.ndjson)" '[0,10] [0,201] [4,10] [4,201]'
}

@test "step-tables leaves no partial database" {
    prof 0 && prof 1
    fails 1 step_trace.db bash -c 'ulimit -f 4; step-tables -o result PROF_1'
    echo broken >PROF_1/device_1/sqlite/step_trace.db
    fails 1 device_1/sqlite/step_trace.db step-tables -o result PROF_1
    [[ ! -e result ]]
}
