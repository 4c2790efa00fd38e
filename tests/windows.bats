#!/usr/bin/env bats
# A trace that is larger than -S is read in windows. Nothing but the memory may change.
load helpers

# same_in_windows OPERAND...: the records and the warnings are the same in many windows as in one.
same_in_windows() {
    local size
    trace-read --salvage "$@" >whole 2>whole.err
    for size in 1K 50K; do
        trace-read --salvage -S $size "$@" >parts 2>parts.err
        cmp whole parts
        cmp whole.err parts.err
    done
}

# lagging STEPS: the device runs five steps behind its host, and all of its events stand at the end of the file. Step
# N launches from train.py(N % 7), and the kernel of its backward pass is named "back".
lagging() {
    awk -v steps="$1" '
        function span(cat, name, pid, tid, ts, dur, id) {
            printf "{\"ph\":\"X\",\"cat\":\"%s\",\"name\":\"%s\",\"pid\":%d,\"tid\":%d,\"ts\":%d,\"dur\":%d,\"args\":{\"correlation\":%d}},\n",
                cat, name, pid, tid, ts, dur, id
        }
        function flow(phase, tid, ts, id) {
            printf "{\"ph\":\"%s\",\"cat\":\"fwdbwd\",\"pid\":9,\"tid\":%d,\"ts\":%d,\"id\":%d},\n", phase, tid, ts, id
        }
        BEGIN {
            print "["
            for (i = 1; i <= steps; i++) {
                for (j = 0; j < 100; j++) {
                    t = 10000 * i + 40 * j; id = 100 * i + j
                    span("python_function", "train.py(" i % 7 "): f", 9, 1, t, 30, 0)
                    span("cpu_op", "aten::mm", 9, 1, t + 1, 20, 0); flow("s", 1, t + 1, id)
                    span("cuda_runtime", "cudaLaunchKernel", 9, 1, t + 5, 2, 2 * id)
                    span("cpu_op", "MmBackward0", 9, 2, t + 5000, 20, 0); flow("f", 2, t + 5000, id)
                    span("cuda_runtime", "cudaLaunchKernel", 9, 2, t + 5005, 2, 2 * id + 1)
                }
                span("user_annotation", "ProfilerStep#" i, 9, 1, 10000 * i, 10000, 0)
            }
            for (i = 1; i <= steps; i++)
                for (j = 0; j < 100; j++) {
                    t = 10000 * (i + 5) + 40 * j; id = 100 * i + j
                    span("kernel", "forth", 0, 7, t, 30, 2 * id); span("kernel", "back", 0, 7, t + 5000, 30, 2 * id + 1)
                }
            print "{}]"
        }'
}

@test "the fixtures read the same in windows" {
    local file
    for file in kineto.json ascend.json kernel_details.csv recorded; do
        same_in_windows --args "$FIXTURES/$file"
    done
}

@test "property: simulated jobs read the same in windows, with any marks of their steps" {
    local seed=0 options
    for options in "--sync-events --autograd-thread" "--pipeline 2 --gzip" "--format ascend" \
        "--format ascend --level 0" "--format ascend-db"; do
        # shellcheck disable=SC2086 # several options
        trace-synth -o job$((++seed)) --ranks 2 --seed $seed $options
        same_in_windows job$seed
    done

    sed 's/ProfilerStep#/Pass#/' job1/rank-0* >unmarked.json
    same_in_windows --step-name 'Pass#' unmarked.json
    same "$(pick source .step_basis <parts)" '"option"'

    sed 's/Optimizer.step/Update/' unmarked.json >numbered.json
    same_in_windows numbered.json
    same "$(pick source .step_basis <parts)" '"framework"'

    sed 's/Pass#[0-9]*/Pass/' numbered.json >bare.json
    same_in_windows bare.json
    same "$(pick source .step_basis <parts)" '"period"'
}

@test "work keeps its launch, site and step when the device is steps behind, at the end of the file" {
    lagging 12 >trace.json
    same_in_windows trace.json
    same "$(jq -sc 'map(select(.kind == "compute") | (.launch / 1e7 | floor) as $step |
        [.name, .op, .step == $step, .site == "train.py(\($step % 7)): f", .ts - .launch]) | group_by(.) | map(.[0] + [length])' parts)" \
        '[["back","MmBackward0",true,true,49995000,1200],["forth","aten::mm",true,true,49995000,1200]]'
}

@test "work that a hook launches before its backward operator has the forward site" {
    cat >trace.json <<'END'
[{"ph":"X","cat":"python_function","name":"train.py(4): f","pid":9,"tid":1,"ts":10,"dur":20},
 {"ph":"s","cat":"fwdbwd","id":1,"pid":9,"tid":1,"ts":15},
 {"ph":"X","cat":"cpu_op","name":"autograd::engine::evaluate_function: MmBackward0","pid":9,"tid":2,"ts":100,"dur":50},
 {"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":9,"tid":2,"ts":105,"dur":1,"args":{"correlation":1}},
 {"ph":"X","cat":"cpu_op","name":"MmBackward0","pid":9,"tid":2,"ts":120,"dur":20},
 {"ph":"f","cat":"fwdbwd","id":1,"pid":9,"tid":2,"ts":120},
 {"ph":"X","cat":"kernel","name":"gather","pid":0,"tid":7,"ts":110,"dur":5,"args":{"correlation":1}}]
END
    same "$(trace-read trace.json | pick span 'select(.name == "gather") | .site')" '"train.py(4): f"'
}

@test "a long trace is read in little memory, from a file or a pipe, and leaves no temporary file" {
    [[ -z ${SANITIZED-} ]] || skip "ASan needs all of the address space"
    lagging 1000 >trace.json
    trace-read --keep compute trace.json | tail -n +2 | cksum >whole

    mkdir scratch
    ulimit -v 50000
    TMPDIR=scratch trace-read -j 2 -S 8M --keep compute trace.json | tail -n +2 | cksum | cmp whole
    TMPDIR=scratch trace-read -j 2 -S 8M --keep compute < <(cat trace.json) | tail -n +2 | cksum | cmp whole
    same "$(ls -A scratch)" ""
    fails 1 "out of memory" trace-read -j 2 trace.json
}

@test "a temporary file that fails is an error that names the cause, and gives no records" {
    lagging 12 >trace.json
    TMPDIR=missing fails 1 "trace.json: missing: cannot make a temporary file: No such file" trace-read -S 50K trace.json
    same "$(<out)" ""

    (ulimit -f 100 && fails 1 "cannot write a temporary file: File too large" trace-read -S 50K trace.json)
    same "$(<out)" ""

    TMPDIR=missing trace-read trace.json >out
}
