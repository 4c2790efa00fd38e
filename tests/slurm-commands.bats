#!/usr/bin/env bats
# What one private cluster cannot show, with stand-ins for Slurm's commands. tests/slurm has the rest.
load helpers

# The stand-ins play a cluster named "other", which takes arrays of up to two tasks, and runs a job once it was asked about.
@test "--slurm follows a job on another cluster, whose limit on arrays is lower" {
    mkdir bin
    printf '#!/bin/sh\necho "MaxArraySize = 1001"\n' >bin/scontrol
    cat >bin/sbatch <<'END'
#!/usr/bin/env bash
[[ $* =~ --array\ 0-([01])\  ]] || { echo 'sbatch: error: Batch job submission failed: Invalid job array specification' >&2 && exit 1; }
echo "${BASH_REMATCH[1]} ${*: -1}" >queued
echo '7;other'
END
    cat >bin/squeue <<'END'
#!/usr/bin/env bash
[[ $* == *--clusters=other* && -z ${SQUEUE_PARTITION-} ]] || { echo 'Invalid job id specified' >&2 && exit 1; }
echo 'CLUSTER: other'
[[ -e queued ]] || exit 0
read -r last script <queued
for task in $(seq 0 "$last"); do SLURM_ARRAY_TASK_ID=$task bash "$script"; done
rm queued
echo 'task 7_0'
END
    chmod +x bin/*

    trace-synth -o job --ranks 8 --steps 3 --fault slow_compute:5
    PATH=$PWD/bin:$PATH SQUEUE_PARTITION=gpu warns '8 to read, in an array of 2' \
        trace-analyze --slurm --ranks-per-task 1 --sbatch '-M other' -o result job
    has "$(<out)" 'Rank 5'
    trace-analyze -o local job
    diff -r -x slurm -x .tracepipe local result
}
