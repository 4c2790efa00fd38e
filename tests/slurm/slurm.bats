#!/usr/bin/env bats
# These need a cluster: `make test-slurm`.
load ../helpers

# await_job PART: sets $job to the one that the run announces with these words.
await_job() {
    for _ in {1..300}; do
        job=$(sed -n "s/.*Slurm job \([0-9]*\): .*$1.*/\1/p" err)
        [[ -z $job ]] || return 0
        sleep 0.1
    done
    return 1
}

# Starts a run whose jobs are held in the queue, and sets $run and $job.
start_held() {
    : >err
    trace-analyze --slurm --ranks-per-task 2 --sbatch --hold -o out job >said 2>err 3>&- &
    run=$!
    await_job 'to read'
}

release_merge() {
    await_job 'the merge'
    scontrol release "$job"
}

ends_with() {
    local got=0
    wait "$run" || got=$?
    same "$got" "$1"
}

@test "the results equal a local run's, on both nodes, at odd paths, and within the array limit" {
    local out="it's 100%a \$out"
    trace-synth -o 'a job' --format ascend --ranks 10 --fault slow_compute:5
    trace-analyze -o local 'a job' >/dev/null
    warns '10 to read, in an array of 3' trace-analyze --slurm --ranks-per-task 1 --sbatch "-J 'my name' --time 5" -o "$out" 'a job'
    diff -r -x slurm -x .tracepipe local "$out"
    has "$(<out)" 'Rank 5'
    has "$(<err)" 'the merge'
    same "$(squeue -h -t all -n 'my name' -o %N | sort -u | paste -sd ' ')" 'a b'

    # With nothing to do, it needs no job.
    trace-analyze --slurm -o "$out" 'a job' >again 2>err
    same "$(head -n 3 again)$(<err)" "$(head -n 3 out)"
}

@test "a cancelled task is named, and a second run does only its ranks" {
    trace-synth -o job --ranks 6 --fault slow_data:3
    start_held
    scancel "${job}_1"
    scontrol release "${job}_0,${job}_2"
    array=$job
    release_merge
    ends_with 1
    has "$(<out/source.ndjson)" 'rank 2 was not summarized'
    has "$(<err)" "task ${array}_1 did not finish (cancelled"
    has "$(<err)" 'it had rank 2 3'
    mv out result
    warns '2 to read, in an array of 1' trace-analyze --slurm -o result job
    trace-analyze -o local job >/dev/null
    diff -r -x slurm -x .tracepipe local result
}

@test "a task that fails is named" {
    trace-synth -o job --ranks 4
    start_held
    rm out/ranks/3.job
    scontrol release "$job"
    array=$job
    release_merge
    ends_with 1
    has "$(<err)" "task ${array}_1 did not finish (failed)"
    [[ -f out/ranks/2.ndjson ]]
}

@test "a user's defaults hide no pending job, OUT stays locked, and a signal cancels the job" {
    trace-synth -o job --ranks 4
    SQUEUE_PARTITION=other SQUEUE_STATES=R SCANCEL_PARTITION=other start_held
    sleep 3
    same "$(wc -l <err)" 1
    run -1 trace-analyze -o out job
    has "$output" 'locked by another run'

    kill "$run"
    ends_with 143
    squeue -h -j "$job" >queued
    same "$(<queued)" ''
}

@test "what sbatch refuses is an error" {
    trace-synth -o job --ranks 2
    fails 1 'sbatch did not take the job' trace-analyze --slurm --sbatch '-p nowhere' -o result job
}
