#!/usr/bin/env bats
# These need a cluster: `make test-slurm`.
load ../helpers

# Starts a run whose tasks are held in the queue, and sets $run and $job.
start_held() {
    trace-analyze --slurm --ranks-per-task 2 --sbatch --hold -o out job >said 2>err 3>&- &
    run=$!
    for _ in {1..100}; do
        job=$(sed -n 's/.*Slurm job \([0-9]*\):.*/\1/p' err)
        [[ -z $job ]] || return 0
        sleep 0.1
    done
    return 1
}

@test "the results equal a local run's, on both nodes, at odd paths, and within the array limit" {
    local out="it's 100%a \$out"
    trace-synth -o 'a job' --format ascend --ranks 10 --fault slow_compute:5
    trace-analyze -o local 'a job' >/dev/null
    warns '10 to read, in an array of 4' trace-analyze --slurm --ranks-per-task 1 --sbatch "-J 'my name' --time 5" -o "$out" 'a job'
    diff -r -x slurm local "$out"
    same "$(squeue -h -t all -n 'my name' -o %N | sort -u | paste -sd ' ')" 'a b'
}

@test "a cancelled task is named, and a second run does only its ranks" {
    trace-synth -o job --ranks 6 --fault slow_data:3
    start_held
    scancel "${job}_1"
    scontrol release "${job}_0,${job}_2"
    status=0
    wait "$run" || status=$?
    same "$status" 1
    has "$(<err)" "task ${job}_1 did not finish (cancelled"
    has "$(<err)" 'it had rank 2 3'
    mv out result
    warns '2 to read, in an array of 1' trace-analyze --slurm -o result job
    trace-analyze -o local job >/dev/null
    diff -r -x slurm local result
}

@test "a task that fails is named" {
    trace-synth -o job --ranks 4
    start_held
    rm out/ranks/3.job
    scontrol release "$job"
    wait "$run" && false
    has "$(<err)" "task ${job}_1 did not finish (failed)"
    [[ -f out/ranks/2.ndjson ]]
}

@test "a signal cancels the job" {
    trace-synth -o job --ranks 4
    start_held
    kill "$run"
    wait "$run" && false
    same "$(squeue -h -j "$job")" ''
}

@test "what sbatch refuses is an error" {
    trace-synth -o job --ranks 2
    fails 1 'sbatch did not take the job' trace-analyze --slurm --sbatch '-p nowhere' -o result job
}
