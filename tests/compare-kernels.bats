#!/usr/bin/env bats
# Which kernels of two runs are the same work, and when their changes are summed.
load helpers

# job NAME:CLASS:CALLS:MICROSECONDS...: summaries of six steps that run those kernels in turn, with no operators
job() {
    jq -nc '[$ARGS.positional[] | split(":") | {name: .[0], class: .[1], dur: (.[3] | tonumber * 1000)} as $kernel
            | range(.[2] | tonumber) | $kernel] as $kernels
        | foreach (range(6) as $step | $kernels[] | .step = $step) as $kernel ({ts: 0, dur: 0}; $kernel + {ts: (.ts + .dur)})
        | . + {type: "span", kind: "compute", rank: 0, device: 0, tid: 7}' --args "$@" | trace-summarize
}

named() { pick difference "select(.kind != \"rest\") | $1" <got; }

@test "a renumbered kernel is matched by its order, also when the numbers overlap" {
    job fused_{0..5}:elementwise:1:100 >old
    trace-compare old <(job fused_1{0..3}:elementwise:1:100 fused_14:elementwise:1:400 fused_15:elementwise:1:100) >got
    same "$(named '[.name_before, .name, .before, .after]')" '["fused_4","fused_14",100000,400000]'

    trace-compare <(job fused_0:elementwise:1:900 fused_1:elementwise:1:100 fused_2:elementwise:1:500) \
        <(job fused_1:elementwise:1:900 fused_2:elementwise:1:200 fused_3:elementwise:1:500) >got
    same "$(named '[.name_before, .name, .delta]')" '["fused_1","fused_2",100000]'
}

@test "a sum of kernels has no kernel's name" {
    trace-compare <(job tile_{1..3}:gemm:2:100) <(job tile_{7,8}:gemm:3:200) >got
    same "$(named '[.name, .name_before, .class, .kernels, .delta]')" '[null,null,"gemm",3,600000]'
}

@test "many small changes of one class are one large change, and a kernel that stands out keeps its line" {
    job {a..z}{x,y,z}:gemm:1:100 norm:normalization:1:1000 >old
    trace-compare old <(job {a..z}{x,y,z}:gemm:1:130 norm:normalization:1:1500) >got
    same "$(named '[.class, .name, .kernels, .delta]')" '["gemm",null,78,2340000] ["normalization","norm",null,500000]'

    trace-compare old <(job {a..y}{x,y,z}:gemm:1:130 z{x,y}:gemm:1:130 zz:gemm:1:600 norm:normalization:1:1000) >got
    same "$(named '[.summary, .delta]')" '["77 more gemm kernels, together",2310000] ["zz",500000]'
}

@test "another vendor's kernels are matched by class, and another model is not the same job" {
    job wide:gemm:16:100 narrow:gemm:16:50 flash:attention:8:100 rms:normalization:16:10 >old
    trace-compare old <(job {one,two,three,four}:gemm:8:50 paged:attention:8:150 {left,right}:normalization:16:5) >got
    same "$(pick comparison .comparable <got) $(named '[.class, .delta]')" 'true ["gemm",-800000] ["attention",400000]'

    trace-compare old <(job one:gemm:100:50 paged:attention:24:150 left:normalization:48:5) >got
    same "$(pick comparison .comparable <got)" false
    trace-compare old <(job one:convolution:32:50 left:normalization:16:5) >got
    same "$(pick comparison .comparable <got)" false
}

@test "a compiled run is the same job by what the compiler left alone" {
    job big:gemm:20:500 sum:elementwise:30:100 resize:other:2:300 pick:indexing:4:200 join:layout:3:200 >old
    trace-compare old <(job fused:elementwise:9:400 resize:other:2:300 pick:indexing:4:200 join:layout:3:200) >got
    same "$(pick comparison .comparable <got) $(named '[.class, .why]')" 'true ["gemm","gone"] ["elementwise","each call is longer"]'
}

@test "summaries that have no classes are compared by those that their names tell" {
    records() { for name in "${@:2}"; do span compute "$name" $((at += $1)) "$1" '"step":1,"rank":0,"device":0,"tid":7'; done; }
    records 100000 ampere_sgemm_{32x32,64x64,128x64}_tn | trace-summarize | jq -c 'del(.class, .phase)' >old
    trace-compare old <(records 130000 nvjet_tst_{64x8,64x16,128x16}_TNT | trace-summarize) >got
    same "$(named '[.class, .kernels, .delta]')" '["gemm",3,90000]'
}

@test "a claim about each call is followed by a call's times" {
    trace-compare <(job product:gemm:10:200) <(job product:gemm:10:100) >got
    same "$(named '[.why, .call_before, .call_after]')" '["each call is shorter",200000,100000]'
    [[ $(trace-write --to summary got) =~ 'each call is shorter: 200'[^\;]*' -> 100' ]]
}

@test "a rank that is missing or cut short gives no difference" {
    trace-synth -o whole --ranks 4 --pipeline 2 --fault slow_compute:3 >/dev/null
    trace-read whole >records
    trace-summarize <records >old
    jq -c 'select(.rank != 3)' records | trace-summarize >missing
    jq -c 'if .rank != 3 then . elif .type == "source" then .truncated = true else select(.name != "gemm_tn") end' records |
        trace-summarize >short

    for other in missing short; do
        trace-compare old "$other" >got
        same "$(named .summary)" ''
        has "$(<got)" 'are not compared'
        trace-compare "$other" old >got
        same "$(named .summary)" ''
    done
}

@test "trace-stats finds that calls on many shapes are all a third longer" {
    # calls PERCENT DUR...
    calls() { for dur in "${@:2}"; do span compute product 0 $((dur * $1 / 100)); done; }
    calls 100 {1,2,4,8,16,32}{00,10} >old
    same "$(calls 133 {1,2,4,8,16,32}{00,10} | trace-stats --against old | pick change .change)" '"slower"'
    same "$(calls 102 {1,2,4,8,16,32}{00,10} | trace-stats --against old | pick change .change)" '"same"'
    same "$(calls 133 {1,4,8,32}00 | trace-stats --against <(calls 100 {1,4,8,32}00) | pick change .change)" '"too_few"'
}
