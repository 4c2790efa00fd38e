#!/usr/bin/env bats
load helpers

# Simulates into a new folder `job`, and prints the mean step.
mean_step() {
    rm -rf job
    trace-synth -o job --times "$@" | jq 'select(.type == "simulated" and .step == null) | .dur'
}

# Prints the complete events of a Kineto rank of `job` that the filter selects, as an array.
events() {
    jq -c "[.traceEvents[] | select(.ph == \"X\") | select($2)]" "job/rank-$1.pt.trace.json"
}

# near A B TOLERANCE
near() {
    local difference=$(($1 - $2))
    ((${difference#-} <= $3))
}

@test "a seed gives the same job again, and all formats give the same figures" {
    for sends in buffered blocking batched; do
        shape=(--tensor 2 --pipeline 2 --steps 2 --skew 5ms --stalls 2 --sends "$sends")
        for format in kineto ascend ascend-db; do
            trace-synth -o $sends/$format --format $format "${shape[@]}"
            trace-read --strict $sends/$format | trace-overlap |
                pick overlap '[.rank, .step, .ts, .computing, .communication, .free]' >$format.out
        done
        [ -s kineto.out ]
        cmp kineto.out ascend.out
        cmp kineto.out ascend-db.out

        trace-synth -o $sends/again "${shape[@]}"
        diff -r $sends/kineto $sends/again
    done
}

@test "the truth and the times are what the profiles show" {
    shown() { events 0 '.name | startswith("ProfilerStep")' | jq 'map(.dur) | add / length * 1000 | floor'; }
    healthy=$(mean_step --ranks 2)
    near "$healthy" "$(shown)" 20000
    slow=$(mean_step --ranks 2 --fault slow_data:1:0.5)
    near "$slow" "$(shown)" 20000

    lost=$(trace-synth -o slow --ranks 2 --fault slow_data:1:0.5 | jq .lost)
    ((lost > 5000000))
    near $((slow - healthy)) "$lost" 1
}

@test "a fault that hides behind another loses time, and gains nothing" {
    trace-synth -o both --ranks 4 --fault slow_data:1:0.5,slow_data:2:0.2 >planted
    [ "$(pick truth 'select(.rank == 2) | [.lost > 2000000, .gain]' <planted)" = '[true,0]' ]

    gain=$(pick truth 'select(.rank == 1) | .gain' <planted)
    both=$(mean_step --ranks 4 --fault slow_data:1:0.5,slow_data:2:0.2)
    near $((both - $(mean_step --ranks 4 --fault slow_data:2:0.2))) "$gain" 1
}

@test "a scale changes kernels, transfers and the host's time, and nothing else" {
    quiet=(--ranks 2 --noise 0 --buckets 1)
    plain=$(mean_step "${quiet[@]}")
    # Four layers have 400 + 750 us of gemm each; 128 MiB at 40 bytes a nanosecond take 3360 us with the latency.
    near $((plain - $(mean_step "${quiet[@]}" --scale 'gemm_(nt|tn){1,2}=0.5'))) 2300000 1
    near $((plain - $(mean_step "${quiet[@]}" --scale AllReduce=0.5))) 1680222 1
    near $((plain - $(mean_step "${quiet[@]}" --scale allReduce=0.5 --format ascend))) 1680222 1
    near $((plain - $(mean_step "${quiet[@]}" --scale next_batch=0,gemm=0.5))) 2450000 1
    near $((plain - $(mean_step "${quiet[@]}" --scale next_batch=0 --scale gemm=0.5))) 2450000 1
    [ "$(mean_step "${quiet[@]}" --scale log_loss=0,nothing=0)" = "$plain" ]

    mean_step --scale .=0 --sync-events --autograd-thread
    [ "$(events 0 '.dur < 0')" = '[]' ]
}

@test "buckets are reduced on their own stream, beside the backward pass" {
    trace-synth -o job --ranks 4 --tensor 2 --steps 1 --layers 6 --buckets 3
    buckets=$(events 0 '.args["Process Group Ranks"] == "[0, 2]"')
    [ "$(jq -c 'map(.tid)' <<<"$buckets")" = '[24,24,24]' ]

    last_kernel=$(events 0 '.name == "attention_backward"' | jq 'last.ts')
    update=$(events 0 '.name == "fused_adam"' | jq 'first.ts')
    jq -e "first.ts < $last_kernel and last.ts + last.dur < $update" <<<"$buckets"
}

@test "blocking sends name their peers, and end with their receives" {
    trace-synth -o job --ranks 6 --pipeline 3 --steps 2 --sends blocking
    ends() { events "$1" "$2" | jq -c 'map((.ts + .dur) * 1000 | round)'; }
    [ "$(ends 3 '.args["Dst Rank"] == 5' | jq length)" = 24 ]
    [ "$(ends 3 '.args["Dst Rank"] == 5')" = "$(ends 5 '.args["Src Rank"] == 3')" ]
    [ "$(ends 3 '.args["Dst Rank"] == 1')" = "$(ends 1 '.args["Src Rank"] == 3')" ]
}

@test "batched sends name no peer, and the passes alternate" {
    passes() { events "$1" '.name == "gemm_nt" or .name == "gemm_tn"' | jq -r 'map({gemm_nt: "F", gemm_tn: "B"}[.name]) | add'; }
    trace-synth -o job --ranks 3 --pipeline 3 --steps 1 --layers 1 --microbatches 4 --sends batched
    [ "$(passes 0) $(passes 1) $(passes 2)" = 'FFFBFBBB FFBFBFBB FBFBFBFB' ]
    [ "$(events 1 '.name == "ncclDevKernel_SendRecv"' | jq -c 'map(.args | keys) | unique')" = '[["correlation","device","stream"]]' ]

    # Each kernel of the middle stage ends with one of a neighbour, however few microbatches there are.
    ends() { events "$1" '.name == "ncclDevKernel_SendRecv"' | jq '.[] | (.ts + .dur) * 1000 | round'; }
    for microbatches in 1 2 3 7; do
        mean_step --ranks 3 --pipeline 3 --steps 2 --microbatches $microbatches --sends batched
        [ "$(ends 1 | wc -l)" -ge $((4 * microbatches)) ]
        diff <(ends 1 | sort) <({ ends 0 && ends 2; } | sort)
    done
}

@test "a rotating fault strikes another rank, or replica, in each step" {
    trace-synth -o job --ranks 4 --tensor 2 --steps 4 --fault garbage_collection:rotating,load_imbalance:rotating >planted
    [ "$(pick truth '[.rank, .cause, .rotating]' <planted | xargs)" = '[null,slow_dispatch,true] [null,load_imbalance,true]' ]

    for rank in 0 1 2 3; do
        [ "$(events $rank '.name == "<built-in function collect>"' | jq length)" = 1 ]
        events $rank '.name == "aten::embedding"' | jq -c 'map(.args["Input Dims"][0][0])' >tokens$rank
    done
    cmp tokens0 tokens1
    [ "$(sort tokens1 tokens2 | xargs)" = '[4096,5325,4096,5325] [5325,4096,5325,4096]' ]
}

@test "scattered stalls that rotate strike another rank and another line in each step" {
    trace-synth -o job --ranks 4 --steps 8 --fault scattered_stalls:rotating:2 >planted
    [ "$(pick truth '[.rank, .cause, .site, .rotating, .share > 0.4]' <planted)" = '[null,"slow_dispatch",null,true,true]' ]

    for rank in 0 1 2 3; do
        events $rank '.cat == "python_function" and .dur > 5000 and (.name | test("^[a-z]+[.]py")) and (.name | test("^train") | not)' |
            jq -r '.[].name' >lines$rank
        [ "$(wc -l <lines$rank)" = 2 ]
    done
    [ "$(sort -u lines? | wc -l)" = 8 ]
}

@test "a heavy stage holds more layers, and the others keep their noise" {
    lengths() { events "$1" '.name == "gemm_nt"' | jq '.[].dur' | sort; }
    mean_step --ranks 4 --pipeline 2 --steps 2
    lengths 3 >before

    rm -r job
    trace-synth -o job --ranks 4 --pipeline 2 --steps 2 --fault heavy_stage:1:0.5 >planted
    [ "$(pick truth '[.rank, .cause, .stage]' <planted | xargs)" = '[2,load_imbalance,1] [3,load_imbalance,1]' ]
    [ "$(lengths 0 | wc -l) $(lengths 3 | wc -l)" = '64 96' ]
    [ -z "$(lengths 3 | comm -23 before -)" ]
}

@test "a warm-up lengthens the first step alone, and no fault's cost" {
    trace-synth -o cold --ranks 2 --steps 2 --times --fault slow_compute:1 --warm-up 10 >cold.out
    trace-synth -o warm --ranks 2 --steps 2 --times --fault slow_compute:1 >warm.out
    longer() { echo $(($(pick simulated "select(.step == $1) | .dur" <cold.out) - $(pick simulated "select(.step == $1) | .dur" <warm.out))); }
    near "$(longer 10)" 112000000 100000
    near "$(longer 11)" 0 0
    [ "$(pick truth . <cold.out)" = "$(pick truth . <warm.out)" ]
}

@test "stream waits name the events that they wait for" {
    trace-synth -o job --ranks 4 --tensor 2 --steps 1 --layers 1 --buckets 1 --sync-events
    waits=$(events 0 '.name == "Stream Wait Event"')
    [ "$(jq -c 'map([.args.stream, .args.wait_on_stream])' <<<"$waits")" = '[[20,7],[7,20],[20,7],[7,20],[24,7],[7,24]]' ]
    [ "$(jq -c 'map(.args.wait_on_cuda_event_record_corr_id)' <<<"$waits")" = \
        "$(events 0 '.name == "cudaEventRecord"' | jq -c 'map(.args.correlation)')" ]
}

@test "the autograd thread launches the backward pass, with flows from the forward operators" {
    [ "$(mean_step --ranks 2)" = "$(mean_step --ranks 2 --autograd-thread)" ]
    [ "$(events 0 '.name == "aten::mm" or .name == "aten::linear"' | jq -c 'map([.name, .tid]) | unique')" = \
        '[["aten::linear",1000],["aten::mm",1001]]' ]
    [ "$(jq -c '[.traceEvents[] | select(.cat == "fwdbwd")] | group_by(.id) | map(map(.ph)) | unique' job/rank-0*)" = '[["s","f"]]' ]
}

@test "what cannot be simulated is refused" {
    fails 2 "multiple of" trace-synth -o job --ranks 6 --tensor 4
    fails 2 "'9' is not a rank" trace-synth -o job --fault slow_data:9
    fails 2 "CAUSE:RANKS" trace-synth -o job --fault gremlins:1
    fails 2 "heavy_stage needs" trace-synth -o job --pipeline 2 --fault heavy_stage:2
    fails 2 "cannot be rotating" trace-synth -o job --fault slow_link:rotating
    fails 2 "take turns" trace-synth -o job --tensor 8 --fault load_imbalance:rotating
    fails 2 "buckets takes" trace-synth -o job --buckets 5
    fails 2 "REGEX=FACTOR" trace-synth -o job --scale gemm
    fails 2 "REGEX=FACTOR" trace-synth -o job --scale gemm=-1
    fails 2 "regular expression" trace-synth -o job --scale '(=1'
    fails 2 "need --format kineto" trace-synth -o job --format ascend --sync-events
    [ ! -e job ]
}

@test "a server's decodes replay a graph, unless they miss it, and its prefills do not" {
    trace-synth -o job --server --ranks 2 --steps 40 --prefills 0.3
    decodes=$(events 0 '.name | startswith("execute_context_0(0)")' | jq length)
    ((decodes > 20 && decodes < 36))
    [ "$(events 1 '.name == "cudaGraphLaunch"' | jq length)" = "$decodes" ]
    [ "$(events 1 '.name == "cudaLaunchKernel"' | jq length)" = $(((40 - decodes) * 16)) ]

    trace-synth -o job --server --ranks 2 --steps 40 --prefills 0 --fault missed_graph:all:1:4
    [ "$(events 0 '.name == "cudaGraphLaunch"' | jq length)" = 30 ]
}

@test "a server's fault costs what its truth says, which is about its strength" {
    server=(--server --ranks 2 --steps 40 --prefills 0)
    healthy=$(mean_step "${server[@]}")
    for fault in slow_compute:1:0.5 slow_scheduler:all:0.5 missed_graph:all:0.5; do
        lost=$(trace-synth -o truth "${server[@]}" --fault $fault | jq .lost)
        near "$lost" $(($(mean_step "${server[@]}" --fault $fault) - healthy)) 2
        near "$lost" $((healthy / 2)) $((healthy / 10))
    done
}

@test "a server takes no fault or option of training, and training none of a server" {
    for options in '--server --fault slow_data:0' '--fault missed_graph:0' '--server --pipeline 2' '--server --batch 0'; do
        # shellcheck disable=SC2086
        run -2 trace-synth -o job $options
    done
}
