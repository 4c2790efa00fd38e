#!/usr/bin/env bats
load helpers

# A thread that launches four kernels, and a watchdog beside it.
timeline() {
    local host='"tid":1,"step":1' device='"tid":7,"step":1'
    span compute k1 10 10 "$device"',"launch":5'
    span compute k2 22 8 "$device"',"launch":6'
    span compute k3 100 10 "$device"',"issue":80,"launch":95,"op":"mm","site":"net.py(3): f"'
    span copy 'Memcpy HtoD' 110 5 "$device"',"size":64'
    span compute k4 200 10 "$device"',"launch":198'
    for ts in 5 6 95 198; do span runtime cudaLaunchKernel $ts 1 "$host"; done
    span annotation 'enumerate(DataLoader)' 30 45 "$host"
    span python 'a.py(1): outer' 110 90 "$host"
    span python 'b.py(2): inner' 120 60 "$host"
    span python '<built-in function sleep>' 125 50 "$host"
    span runtime cudaStreamSynchronize 199 11 "$host"
    span python 'watchdog.py(9): run' 0 300 '"tid":2'
}

@test "a step's delays, copies and synchronizations" {
    same "$(timeline | trace-launch | pick launch '[.kernels, .delay_min, .delay_median, .delay_max, .found_idle, .h2d_copies, .h2d_bytes, .syncs, .sync_time]')" '[4,2,5,16,0.75,1,64,1,11]'
}

@test "each gap has its kernel, its split, and what the host was doing" {
    same "$(timeline | trace-launch --min 10 | pick gap '[.dur, .before_issue, .in_queue, .after_launch, .kernel, .op, .host, .host_time, .frame]')" \
        '[70,50,15,5,"k3","mm","data",45,null] [90,88,0,2,"k4",null,"python",60,"b.py(2): inner"]'
    same "$(timeline | trace-launch --top 2 | pick gap .dur)" '90 70'
}

@test "the gaps of a step add up to its idle time" {
    trace-synth -o job --ranks 2 --only 1 --format ascend --fault sync_copy:1 >/dev/null
    same "$(trace-read job | trace-launch | jq -sc 'map(select(.type == "gap" and .step != null)) | group_by(.step)[] | map(.dur) | add' | xargs)" \
        "$(trace-read job | trace-summarize | pick rank_step .idle)"
}

@test "the time before a step's first kernel is a gap, and that between two recordings is in no step" {
    {
        span step 'ProfilerStep#1' 0 100 '"tid":1,"step":1'
        span annotation 'enumerate(DataLoader)' 0 80 '"tid":1,"step":1'
        span compute first 90 10 '"tid":7,"step":1,"launch":85'
        span step 'ProfilerStep#9' 1000 100 '"tid":1,"step":9'
        span compute later 1030 70 '"tid":7,"step":9,"launch":1025'
    } >spans
    same "$(trace-launch spans | pick gap '[.step, .ts, .dur, .kernel, .host]')" \
        '[1,0,90,"first","data"] [null,100,900,null,null] [9,1000,30,"later",null]'
}

@test "each device of a rank has its own gaps" {
    {
        span compute a 0 100 '"tid":7,"device":0'
        span compute b 20 30 '"tid":7,"device":1'
    } >spans
    same "$(trace-launch spans | pick gap '[.device, .ts, .dur, .kernel]')" '[1,0,20,"b"] [1,50,50,null]'
}
