#!/usr/bin/env bats
# What a step is: which ranges mark it, where it ends, and what lies outside the profile. Times are microseconds.
load helpers

# event CATEGORY NAME PID TID TS DUR [CORRELATION]
event() {
    printf '{"ph":"X","cat":"%s","name":"%s","pid":%s,"tid":%s,"ts":%s,"dur":%s,"args":{"correlation":%s}},\n' \
        "$1" "$2" "$3" "$4" $((1000000 + $5)) "$6" "${7:-0}"
}

# Each takes NAME TS DUR.
range() { event user_annotation "$1" 9 1 "$2" "$3"; }
op() { event cpu_op "$1" 9 1 "$2" "$3"; }
call() { event cuda_runtime "$1" 9 1 "$2" "$3"; }

# kernel NAME LAUNCH START DUR [STREAM], whose launch takes CALL
kernel() {
    event cuda_runtime cudaLaunchKernel 9 1 "$2" "${CALL:-5}" $(($2 + 1))
    event kernel "$1" 0 "${5:-7}" "$3" "$4" $(($2 + 1))
}

# copy LAUNCH START DUR [STREAM]
copy() {
    event cuda_runtime cudaMemcpyAsync 9 1 "$1" 5 $(($1 + 1))
    event gpu_memcpy 'Memcpy HtoD (Pinned -> Device)' 0 "${4:-7}" "$2" "$3" $(($1 + 1))
}

# work TS: three kernels, of which the last ends 910 later
work() {
    kernel first $(($1 + 100)) $(($1 + 110)) 200
    kernel second $(($1 + 400)) $(($1 + 410)) 200
    kernel third $(($1 + 700)) $(($1 + 710)) 200
}

# ranges NAME...: each holds that work, 1000 apart
ranges() {
    local name ts=0
    for name; do
        range "$name" $ts 950 && work $ts
        ts=$((ts + 1000))
    done
}

# Reads the events on standard input, and checks that windows change nothing.
records() {
    { echo '[' && cat && echo '{}]'; } >trace.json
    trace-read trace.json >whole
    trace-read -S 1K trace.json | cmp - whole >&2 && cat whole
}

basis() { records | pick source .step_basis; }
numbers() { records | jq -c 'select(.kind == "step") | .step' | paste -sd ' '; }

# Each step's length, and the time outside it.
steps() {
    records | trace-summarize -S 1K | pick rank_step '[.wall / 1000, (.outside // 0) / 1000]'
}

@test "any range with a rising number marks the steps" {
    same "$(ranges 'Batch 12' 'Batch 13' 'Batch 14' | numbers)" '12 13 14'
    same "$(ranges train_step_9 train_step_10 | numbers)" '9 10'
    same "$(ranges 'step: 4' 'step: 5' | numbers)" '4 5'
    same "$(ranges 'epoch 1 batch 7/50' 'epoch 1 batch 8/50' | numbers)" '7 8'
    same "$(ranges 'frame 3' 'frame 4' | numbers)" '3 4'
}

@test "batches may count anew in each epoch, and the epochs are no steps" {
    same "$({ range 'Epoch 1' 0 1990 && range 'Epoch 2' 2000 1990 && ranges 'Batch '{0,1,0,1}; } | numbers)" '0 1 2 3'
}

@test "ranges that count something else are no steps" {
    same "$(ranges 'layer 0' 'layer 1' | basis)" null
    same "$(ranges 'part '{0,1,0,1} | basis)" '"period"'
    same "$({ range 'iteration 5' 0 1990 && range 'iteration 6' 2000 1990 && ranges 'layer '{0,1,0,1}; } | numbers)" '5 6'
    same "$({ range 'phase 0' 0 300 && range 'phase 1' 300 2000 && work 0 && work 1000; } | basis)" null
    same "$({ range 'log 1' 0 300 && range 'log 2' 1000 300 && work 0 && work 1000; } | basis)" null
}

@test "batches that come in pairs are each a step" {
    for ts in 0 1000 50000 51000 100000 101000; do
        work $ts && range 'Optimizer.step#SGD.step' $((ts + 650)) 100
    done >events
    same "$(numbers <events)" '0 1 2 3 4 5'
}

@test "a period that follows the layers is no step" {
    for i in 0 1 2 3 4 5; do range "pre_forward (blocks.$i)" $((i * 1000)) 50 && work $((i * 1000)); done >events
    same "$(basis <events)" null
    for i in 0 1 2 3 4 5; do
        range 'pre_forward (blocks.0)' $((i * 1000)) 20 && range 'pre_forward (blocks.1)' $((i * 1000 + 30)) 20
        work $((i * 1000))
    done >events
    same "$(basis <events)" '"period"'
}

@test "what follows the loop is no period, though it has some of its kernels" {
    {
        for ts in $(seq 0 1000 11000); do work "$ts" && kernel update $((ts + 900)) $((ts + 910)) 40; done
        kernel first 12100 12110 200 && kernel first 90000 90010 200 && kernel second 90300 90310 200
    } | tail -n +3 >events
    same "$(numbers <events)" "$(seq -s ' ' 0 10)"
}

@test "with no steps, the profile is one from its first work to its last" {
    same "$({ op aten::rand 0 2000 && work 2000 && copy 2900 2910 3000; } | steps)" '[5910,0]'
    same "$({ work 0 && op aten::sort 1000 4000; } | steps)" '[4900,0]'
}

@test "copies end a step, on the critical path too, unless they run beside the next" {
    { range ProfilerStep#1 0 5000 && work 0 && copy 800 910 3000; } >events
    same "$(steps <events)" '[3910,0]'
    same "$(trace-replay --path whole | jq -s 'map(select(.type == "path").dur) | add')" 3910000
    same "$({ ranges ProfilerStep#{1,2} && copy 800 910 600 8; } | steps)" '[910,0] [1000,0]'
}

@test "the time before a stream's first work starts is outside, if that was launched long before" {
    same "$({ range ProfilerStep#1 0 1000 && kernel a 100 8000 2000; } | steps)" '[2000,8000]'
    same "$({ range ProfilerStep#1 0 1000 && kernel side 50 60 2 8 && kernel a 100 8000 2000; } | steps)" '[2000,8000]'
    same "$(kernel a 0 8000 2000 | steps)" '[2000,8000]'
}

@test "a wait for a device that shows no work is outside, at either end" {
    same "$({ range ProfilerStep#1 0 10000 && call cudaDeviceSynchronize 10 8990 && work 9000; } | steps)" '[910,9000]'
    same "$({ work 0 && op aten::item 800 8110 && call cudaStreamSynchronize 810 8100; } | steps)" '[810,8000]'
}

@test "real idling at the start stays in the step" {
    range ProfilerStep#1 0 30000 >mark
    same "$({ cat mark && range 'enumerate(DataLoader)#_Iter.__next__' 0 20000 && kernel a 20000 21000 500; } | steps)" '[21500,0]'
    same "$({ cat mark && CALL=8000 kernel a 100 8090 500; } | steps)" '[8590,0]'
    same "$({ cat mark && copy 100 5000 1000 && kernel a 200 6000 500; } | steps)" '[6500,0]'
    same "$({ cat mark && kernel a 100 110 500 && kernel b 200 9000 500; } | steps)" '[9500,0]'
}

@test "the first step begins after the kernels of earlier steps" {
    {
        range ProfilerStep#1 0 1000 && kernel side 50 60 2 8 && kernel a 100 6000 2000
        event kernel a 0 7 0 3000 77 && event kernel a 0 7 3000 3000 78
    } >events
    same "$(steps <events)" '[2000,0]'
}

@test "a last step whose kernels are cut off is outside, and one that is only shorter is not" {
    { ranges ProfilerStep#{1,2} && range ProfilerStep#3 2000 950; } >events
    same "$({ cat events && kernel first 2100 2110 200; } | steps)" '[910,0] [1000,400]'
    same "$({ cat events && kernel third 2100 2110 200; } | steps)" '[910,0] [1000,0] [400,0]'
}

@test "the start of a rank that takes several windows is found in the first" {
    {
        span step ProfilerStep#1 0 900000000 '"step":1'
        awk 'BEGIN { for (i = 0; i < 250000; i++)
            printf "{\"type\":\"span\",\"kind\":\"compute\",\"name\":\"k\",\"step\":1,\"launch\":%d,\"ts\":%d,\"dur\":1000}\n",
                1000 * i, 8000000 + 1000 * i }'
    } >large
    same "$(trace-summarize -S 1M large | pick rank_step '[.wall, .outside, .idle]')" '[250000000,8000000,0]'
}
