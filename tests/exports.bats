#!/usr/bin/env bats
# What other tools read: Chrome traces, folded stacks, msprof's communication results, and the report as a file.
load helpers

@test "chrome: reading an export back gives the same records" {
    for format in kineto ascend; do
        trace-synth -o $format --format $format --ranks 4 --tensor 2 --steps 2
        trace-read $format | tee records | trace-write --to chrome -o export.json
        trace-read export.json | sort | cmp - <(sort records)
        jq . export.json | gzip | trace-read | trace-overlap | grep -v source | cmp - <(trace-overlap records | grep -v source)
    done
    head -c 30000 export.json >cut.json
    fails 1 "cut short" trace-read cut.json
}

@test "chrome: all lanes, launch arrows, and clocks aligned on the ends of collectives" {
    trace-synth -o job --format ascend --ranks 16 --steps 2 --skew 50ms --only 0,9
    trace-read job | trace-stats --list --step 11 --rank 0,9 | cat - <(trace-read --keep counter job | grep -v source) | trace-write --to chrome >t.json
    same "$(jq -r '.traceEvents[] | select(.name == "process_name").args.name | select(startswith("rank 9"))[8:]' t.json | sort | paste -sd ,)" \
        "Communication,Device,Frequency and counters,Host,Overlap,Python,Runtime"
    same "$(jq -c '[.traceEvents[] | select(.cat == "comm")] | group_by(.name) | map(map((.ts + .dur) * 1000 | round) | [length, max - min])' t.json)" '[[2,0],[2,0]]'
    jq -e '[.traceEvents[] | select(.cat == "launch")] | length > 100 and (group_by(.id) | all(map(.ph) == ["s", "f"] and .[0].ts < .[1].ts))' t.json
}

@test "chrome: ranks with other epochs are rebased, and one with none gets a warning" {
    { echo '{"type":"source","epoch":"1000000000000000"}' && echo '{"type":"source","rank":1,"epoch":"2000000000000000"}' &&
        span op a 999999999999000 1 && span op b 500 1 '"rank":1'; } | trace-write --to chrome >t.json
    same "$(jq -c '[.traceEvents[] | select(.ph == "X").ts]' t.json)" '[0,1.5]'
    warns "no epoch" trace-write --to chrome <(span op a 0 1)
}

# crossings FILE: how many slices, taken as Perfetto takes them, start inside another of their thread and end after it
crossings() {
    jq '[.traceEvents[] | select(.ph == "X") | (.ts * 1000 | round) as $start | {pid, tid, $start, stop: ($start + (.dur * 1000 | round))}]
        | group_by([.pid, .tid])
        | map((reduce sort_by(.start)[] as $slice ({open: [], crossings: 0};
                .open |= map(select(. > $slice.start))
                | if any(.open[]; . < $slice.stop) then .crossings += 1 else .open += [$slice.stop] end)).crossings)
        | add' "$1"
}

# threads FILE: each slice's name, with the names of its process and thread
threads() {
    jq -r '.traceEvents | INDEX(.[] | select(.name == "process_name"); .pid) as $processes
        | INDEX(.[] | select(.name == "thread_name"); .tid) as $threads
        | .[] | select(.ph == "X" and .args) | "\(.name): \($processes["\(.pid)"].args.name), \($threads["\(.tid)"].args.name)"' "$1" | sort
}

@test "chrome: a slice that would not nest goes to an extra thread, with its arrow" {
    {
        echo '{"type":"source","epoch":"0"}'
        span op callee 0 10 '"tid":1'
        span op caller 0 100 '"tid":1'
        span annotation outlasts 90 30 '"tid":1'
        span op next 100 5 '"tid":1'
        span runtime launch 2 3 '"tid":1'
        span compute first 10 50 '"tid":7'
        span compute early 55 50 '"tid":7,"launch":2'
    } >in
    trace-write --to chrome -o t.json in

    same "$(threads t.json)" "callee: rank 0: Host, 1
caller: rank 0: Host, 1
early: rank 0: Device, 7 (overlapping 1)
first: rank 0: Device, 7
launch: rank 0: Runtime, 1
next: rank 0: Host, 1
outlasts: rank 0: Host, 1 (overlapping 1)"
    same "$(crossings t.json)" 0
    same "$(jq -c '[.traceEvents[] | select(.name == "early" or .ph == "f").tid] | [length, (unique | length)]' t.json)" '[2,1]'
}

@test "chrome: slices nest however they overlap, and all come back" {
    awk -v seed=7 "$AWK_RANDOM"'BEGIN {
        print "{\"type\":\"source\",\"epoch\":\"0\"}"
        n = split("compute comm copy control op runtime queue python step annotation", kinds)
        for (i = 0; i < 1500; i++) {
            type = i % 5 ? "span" : i % 2 ? "comm_task" : "event"
            printf "{\"type\":\"%s\",\"kind\":\"%s\",\"name\":\"n%d\",\"ts\":%d,\"dur\":%d,\"tid\":1}\n",
                type, kinds[int(random() * n) + 1], i, random() * 400 - 50, random() * random() * 200
        } }' >in
    trace-write --to chrome -o t.json in

    same "$(crossings t.json)" 0
    trace-read t.json | sort | cmp - <(sort in)
    jq '.traceEvents[].tid = 1' t.json >unspread.json
    (($(crossings unspread.json) > 500))
}

@test "chrome: the critical path is a lane of each rank" {
    printf '{"type":"source","rank":%s,"epoch":"0"}\n' 0 1 >in
    printf '{"type":"path","rank":%s,"step":1,"kind":"%s","name":%s,"ts":%s,"dur":10}\n' \
        1 host '"load"' 0 1 idle null 10 0 comm '"allreduce"' 20 >>in
    trace-write --to chrome -o t.json in

    same "$(threads t.json)" "allreduce: rank 0: Critical path, Critical path
idle: rank 1: Critical path, Critical path
load: rank 1: Critical path, Critical path"
    trace-read t.json | sort | cmp - <(sort in)
}

@test "folded: own times under their stacks" {
    { span python 'a;b' 0 100 '"tid":1' && span op mm 10 30 '"tid":1' && span step S 0 200 '"tid":1' && span compute 'k\nx' 5 7 '"op":"mm","site":"f"'; } >in
    same "$(trace-write --to folded in)" $'rank 0;host;1;a:b 70\nrank 0;host;1;a:b;mm 30\nrank 0;device;f;mm;k x 7'
}

prof() {
    mkdir -p prof/device_0/sqlite prof/host/sqlite
    sqlite3 prof/device_0/sqlite/hccl_single_device.db "
        create table HCCLTaskSingleDevice(op_name, group_name, hccl_name, timestamp, duration, local_rank, remote_rank, transport_type, link_type, size);
        insert into HCCLTaskSingleDevice values ('a''\"', 'g', 'Notify_Wait', 1736408883732241500, 3000000, 0, 1, 'LOCAL', '', 0),
            ('a''\"', 'g', 'Memcpy', 1736408883735241500, 1000000, 0, 1, 'SDMA', 'HCCS', 2000000), ('b', 'g', 'Memcpy', 1736408883745241500, 500000, 0, 1, 'SDMA', 'HCCS', 2000000)"
}

@test "comm-analyze writes msprof's files" {
    prof
    comm-analyze --analyze=on --output=prof
    same "$(sqlite3 prof/analyze/communication_analyzer.db "select * from CommAnalyzerBandwidth limit 2; select * from CommAnalyzerMatrix limit 1;
        select start_timestamp = 1736408883732241.5, elapse_time, wait_time from CommAnalyzerTime limit 1" | paste -sd ' ')" \
        "a'\"|g|HCCS|2|1|2|0|2|1|1 a'\"|g|SDMA|2|1|2|0|0|0|0 a'\"|g|0|1|HCCS|2|1|2 1|4|3"
    same "$(jq -c 'keys_unsorted, (.["Total HCCL Operators"] | .["Communication Time Info"]["Wait Time Ratio"], .["Communication Bandwidth Info"].HCCS)' prof/analyze/communication.json | paste -sd ' ')" \
        "[\"a'\\\"@g\",\"b@g\",\"Total HCCL Operators\"] 0.6667 {\"Transit Size(MB)\":4,\"Transit Time(ms)\":1.5,\"Size Distribution\":{\"2.0\":[2,1.5]}}"
    same "$(jq -c '.["b@g"]' prof/analyze/communication_matrix.json)" '{"0-1":{"Transport Type":"HCCS","Transit Size(MB)":2,"Transit Time(ms)":0.5,"Bandwidth(GB/s)":4}}'
}

@test "comm-analyze: one rule, and --clear only after everything is written" {
    prof
    touch prof/analyze
    fails 1 analyze comm-analyze -dir prof --clear
    rm prof/analyze
    fails 1 communication_analyzer.db bash -c 'ulimit -f 4; comm-analyze -dir prof --clear'
    [[ -d prof/host/sqlite && -f prof/device_0/sqlite/hccl_single_device.db ]]
    comm-analyze --collection-dir prof --type db -r communication_matrix --clear=on
    same "$(find prof -name .tracepipe -prune -o -type f -print) $(sqlite3 prof/analyze/*.db .tables)" "prof/analyze/communication_analyzer.db CommAnalyzerMatrix"
}

@test "the report leaves out parts with no data, and asks nothing of the network" {
    trace-synth -o job --ranks 2
    trace-read job | trace-overlap | trace-report >page.html
    same "$(sed -n 's/^<section id="\(.*\)">/\1/p' page.html | paste -sd ' ')" "time heat overlap"
    run -1 grep -E '(src|href)="[^#]|https?://' page.html
}

@test "the report's size does not follow the count of ranks" {
    trace-synth -o job --ranks 256 --steps 4 --layers 2 --fault slow_compute:200 >/dev/null
    trace-read job | trace-summarize --tables | trace-diagnose --pass --details | grep -v '"type":"span"' | trace-report >page.html
    (($(wc -c <page.html) < 400000))
    has "$(<page.html)" "▶ rank 200"
    has "$(<page.html)" "240 others, mean"
}

@test "the command that digs deeper runs, whatever the path" {
    trace-synth -o $'a \'b"; $(touch x)' --ranks 4 --fault slow_data:1
    trace-analyze -o result a*
    has "$(bash -c "$(jq -r 'select(.type == "finding").dig' result/findings.ndjson)")" "data"
    [[ ! -e x ]]
}
