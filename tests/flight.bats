#!/usr/bin/env bats
# The dumps of PyTorch's flight recorder. The fixtures are one dump: as two pickles, and as JSON with no stacks.
load helpers

PICKLE=$FIXTURES/flight/protocol2_0
JSON=$FIXTURES/flight/rank_0.json

# dumps PATH...: copies of the pickle
dumps() {
    local path
    for path; do install -D -m 644 "$PICKLE" "$path"; done
}

# repeat COUNT TEXT
repeat() {
    awk -v count="$1" -v text="$2" 'BEGIN { while (count--) printf "%s", text }'
}

# refused PART: d/t_1 is not read, for this cause, and the ranks beside it are
refused() {
    dumps d/t_0 d/t_2
    fails 1 "$1" trace-read d
    has "$(<err)" d/t_1:
    same "$(pick source '[.rank, .format, .left_out]' <out)" \
        '[0,"flight-recorder",null] [1,"flight-recorder","unreadable"] [2,"flight-recorder",null]'
    same "$(pick dump_call .rank <out)" '0 0 0 2 2 2'
}

@test "a pickle gives its calls, groups and counters" {
    trace-read "$PICKLE" >out
    same "$(pick dump_call '[.index, .group_name, .seq, .p2p_seq, .operation, .peer, .p2p, .retired]' <out)" \
        '[7,"0",8,0,"all_reduce",null,false,true] [8,"5",0,1,"send",1,true,true] [9,"5",0,2,"recv",1,true,false]'
    same "$(pick dump_call '[.ts, .completed_ts, .dur]' <out)" '[7000,7500,1500000] [8000,8500,null] [9000,null,null]'
    same "$(pick dump_call 'select(.index == 7) | [.input_sizes, .output_dtypes, .timeout]' <out)" \
        '[[[70000,3]],["Float"],600000000000]'
    same "$(pick source .epoch <out)" '"1700000000000000000"'
    same "$(pick dump_group '[.group_name, .group_desc, .group_ranks]' <out)" '["5","pipeline",[0,4]]'
    same "$(pick dump_status '[.group_name, .last_enqueued, .last_started, .last_completed]' <out)" '["5",2,-1,1]'
}

@test "the site is the user's innermost line, or else an installed framework's" {
    same "$(trace-read "$PICKLE" | pick dump_call .site)" \
        '"/job/train.py(42): sync" "/env/site-packages/megatron/p2p.py(7): send_forward" "/job/train.py(42): sync"'
}

@test "both protocols, JSON, gzip and a pipe agree" {
    local file wanted
    wanted=$(trace-read "$PICKLE" | jq -c 'del(.path, .site)')
    gzip <"$PICKLE" >t_0.gz
    sed 's/,"/,\n  "/g; s/":/" : /g; s/pipeline/pip\\u0065line/g' "$JSON" | gzip >t_0.json.gz
    for file in "$FIXTURES/flight/protocol5_0" "$JSON" t_0.gz t_0.json.gz -; do
        same "$(trace-read "$file" <"$PICKLE" | jq -c 'del(.path, .site)')" "$wanted"
    done
}

@test "a dump with no entries is a dump" {
    jq -c 'del(.entries)' "$JSON" >t_3.json
    same "$(trace-read t_3.json | jq -c '[.type, .rank]' | paste -sd ' ')" '["source",3] ["dump_group",3] ["dump_status",3]'
}

@test "old dumps have one count and no names of groups" {
    echo '{"entries":[{"pg_id":0,"seq_id":4,"profiling_name":"nccl:all_reduce","time_created_ns":5,"state":"completed"},
        {"pg_id":1,"seq_id":2,"profiling_name":"nccl:send 1->0","state":"started"},
        {"pg_id":2,"process_group":"9","seq_id":3,"profiling_name":"nccl:broadcast"}],"version":"1.4"}' >t_1.json
    warns 'only the default group' trace-read t_1.json
    same "$(pick dump_call '[.group_name, .seq, .p2p, .retired]' <out)" \
        '["0",4,false,true] ["1 of rank 1",2,true,false] ["9",3,false,false]'
}

@test "the rank ends the name, whatever hosts are in it, and gaps stay" {
    dumps d/node07_trace_2 d/trace_10.0.0.5_11.pkl d/gpu-3.example.com-rank005 d/rank_7.node01 d/host9/_dump_40 d/rank8/dump
    same "$(trace-read d | pick source .rank)" '2 5 7 8 11 40'
}

@test "dumps with no rank in their names are not numbered" {
    dumps d/a d/b
    fails 1 'end its name with the rank' trace-read d
    same "$(<out)" ''
}

@test "of two dumps of one rank neither is read" {
    dumps d/a/t_0 d/a/t_1 d/b/t_1
    fails 1 'd/a/t_1 and d/b/t_1 are both dumps of rank 1' trace-read d
    same "$(pick source '[.rank, .left_out]' <out)" '[0,null] [1,"unreadable"]'
}

@test "one dump in two forms is read as the pickle" {
    dumps d/t_0.pkl
    cp "$JSON" d/t_0.json
    warns 'd/t_0.json: left out' trace-read d
    same "$(pick source .path <out)" '"d/t_0.pkl"'
}

@test "logs and other pickles beside dumps are no dumps" {
    dumps d/trace_0
    : >d/stderr_1
    : >d/trace_2.log
    echo '[12:00] step 1' >d/trace_log_4
    printf '\x80\x02}.' >d/rng_state_3.pkl
    trace-read d >out
    same "$(pick source .rank <out)" 0
}

@test "a pickle that imports or calls is refused" {
    mkdir d
    printf '\x80\x02cos\nmkdir\nX\x03\0\0\0ran\x85R.' >d/t_1
    fails 1 'asks to import or call something (GLOBAL at byte 2)' trace-read d
    refused GLOBAL
    printf '\x80\x04\x8c\x02os\x8c\x05mkdir\x93.' >d/t_1
    refused STACK_GLOBAL
    [[ ! -e ran ]]
}

@test "a dump that is cut short or empty is not a missing one" {
    local size
    mkdir d
    for size in 1 2 9 60 700; do
        head -c "$size" "$PICKLE" >d/t_1
        refused 'cut short'
        head -c "$size" "$JSON" >d/t_1
        refused 'cut short'
    done
    gzip <"$PICKLE" >whole
    head -c 300 whole >d/t_1
    refused 'gzip stream is cut short'
    : >d/t_1
    refused empty
}

@test "a damaged dump is known in another folder, and among files that are named" {
    local size
    dumps d/alpha/alpha_trace_0
    mkdir d/beta
    for size in 0 1 9 20 60; do
        head -c "$size" "$JSON" >d/beta/beta_trace_1
        fails 1 beta_trace_1 trace-read d
        same "$(pick source '[.rank, .left_out]' <out)" '[0,null] [1,"unreadable"]'
        fails 1 beta_trace_1 trace-read d/*/*
        same "$(pick source '[.rank, .left_out]' <out)" '[0,null] [1,"unreadable"]'
    done
}

@test "sizes that a tool has rewritten as reals or texts are the same sizes" {
    sed 's/70000,3/70000.0,"3"/g' "$JSON" >t_0.json
    same "$(trace-read t_0.json | pick dump_call 'select(.index == 7) | .input_sizes')" '[[70000,3]]'
}

@test "a damaged pickle, and one of something else, are refused" {
    mkdir d
    printf '\x80\x02h\x05.' >d/t_1
    refused 'was not stored'
    printf '\x80\x02Nr\xff\xff\xff\x7f.' >d/t_1
    refused 'damaged at byte 3'
    printf '\x80\x02}.' >d/t_1
    refused 'not a dump'
    cat "$PICKLE" "$PICKLE" >d/t_1
    refused 'a file holds one dump'
}

@test "nesting is limited" {
    mkdir d
    { printf '\x80\x02' && repeat 99 ']' && repeat 98 a && printf .; } >d/t_1
    refused 'nested over 32 deep'
    { printf '{"pg_config":' && repeat 99999 '['; } >d/t_1
    refused 'nested over 32 deep'
}

@test "shared values and gzip cannot make a small file costly" {
    mkdir d
    {
        printf '\x80\x04]\x94}(\x8c\x06seq_idK\x01\x8c\x0binput_sizes]\x94('
        repeat 9999 N
        printf 'euq\x41a('
        repeat 9999 hA
        printf e.
    } >d/t_1
    refused 'shared values'
    { printf '\x80\x02' && head -c 9000000 /dev/zero | tr '\0' ']'; } | gzip >d/t_1
    refused 'far more values'
}
