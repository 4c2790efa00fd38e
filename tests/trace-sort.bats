#!/usr/bin/env bats
load helpers

@test "missing, then numbers exactly, then strings; stable, also downward" {
    printf '{"k":%s}\n' '"b"' 10 9007199254740993 '"a\u0000"' -1.5 9007199254740992 1e1 null '"a"' -0.0 0 >in
    same "$(trace-sort -k k in | cut -d : -f 2 | tr -d '}' | paste -sd ' ')" 'null -1.5 -0.0 0 10 1e1 9007199254740992 9007199254740993 "a" "a\u0000" "b"'
    same "$(trace-sort -k k:desc in | cut -d : -f 2 | tr -d '}' | paste -sd ' ')" '"b" "a\u0000" "a" 9007199254740993 9007199254740992 10 1e1 -0.0 0 -1.5 null'
    same "$(printf '%s\n' '{"rank":1}' '{"ts":2}' '{"rank":0,"ts":1}' | trace-sort | paste -sd ' ')" '{"rank":0,"ts":1} {"ts":2} {"rank":1}'
}

@test "-u drops a mark whatever its bytes, and other records by their bytes, under any key" {
    printf '%s\n' '{"type":"mark","tag_id":0,"timestamp":7,"k":2}' '{"k":1}' '{"timestamp":7,"tag_id":0,"type":"mark","rank":0,"k":0}' '{"k": 1}' '{"k":1}' >in
    for key in timestamp k; do
        warns "dropped a repeated record (2 times)" trace-sort -u -k $key in
        same "$(<out)" "$(sed -n 2p in && sed -n 4p in && sed -n 1p in)"
    done
}

@test "property: a spilled sort equals one in memory, and sort(1)" {
    for seed in 1 2 1 3 2; do random_marks $seed 6000; done >in
    for options in "" "-u" "-k tag_id:desc,stream_id" "-u -k rank" "-u -k other,model_id"; do
        read -ra words <<<"$options"
        trace-sort "${words[@]}" -S 100K -T . in 2>/dev/null | cmp - <(trace-sort "${words[@]}" in 2>/dev/null)
    done
    trace-sort -u -S 100K in | cmp - <(awk '!seen[$0]++' in | sort -s -t : -k 4,4n -k 8,8n)
    same "$(ls -A)" in
}

@test "a temporary folder that is full or missing is an error, and leaves nothing" {
    random_marks 1 9000 >in
    mkdir tmp
    fails 1 "-T names another folder" bash -c 'ulimit -f 200; trace-sort -S 200K -T tmp in'
    same "$(ls -A tmp)$(<out)" ""
    fails 1 "nowhere: cannot make a temporary file" trace-sort -S 200K -T nowhere in
}
