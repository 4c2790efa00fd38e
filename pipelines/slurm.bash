# shellcheck shell=bash
# Takes the steps of trace-job in Slurm jobs. `make` pastes it into trace-analyze.

declare command draft

# The job that is being followed, and the options that name its cluster if that is another one.
slurm_job='' slurm_cluster=()

# A user's defaults for these commands, such as SQUEUE_PARTITION, would hide our job from them.
slurm_ask() (
    unset "${!SQUEUE_@}" "${!SCANCEL_@}"
    LC_ALL=C exec "$1" "${slurm_cluster[@]}" "${@:2}"
)

# The most tasks that an array may have here: MaxArraySize, or max_array_tasks of SchedulerParameters if that is lower.
slurm_array_limit() {
    local config limit=1000
    config=$(scontrol show config 2>/dev/null)
    [[ ! $config =~ MaxArraySize\ *=\ *([1-9][0-9]*) ]] || limit=${BASH_REMATCH[1]}
    [[ ${config,,} =~ max_array_tasks=([1-9][0-9]*) ]] && ((BASH_REMATCH[1] < limit)) && limit=${BASH_REMATCH[1]}
    echo "$limit"
}

# slurm_submit PREFIX TASKS    Submits PREFIX.sh as an array. Returns 1 if the cluster allows no array of that size.
slurm_submit() {
    local answer
    if ! answer=$(unset SBATCH_WAIT && sbatch --job-name "$command" --array "0-$(($2 - 1))" --output "${1//%/%%}%a.log" \
        "${sbatch_options[@]}" --parsable "$1.sh" </dev/null 2>"$draft/.sbatch"); then
        (($2 > 1)) && [[ $(<"$draft/.sbatch") == *'Invalid job array specification'* ]] && return 1
        cat -- "$draft/.sbatch" >&2
        die 'sbatch did not take the job'
    fi
    cat -- "$draft/.sbatch" >&2

    [[ ${answer##*$'\n'} =~ ^([0-9]+)(;(.+))?$ ]] || die "sbatch gave no job number: $answer"
    slurm_job=${BASH_REMATCH[1]} slurm_cluster=(${BASH_REMATCH[3]:+"--clusters=${BASH_REMATCH[3]}"})
    trap 'slurm_ask scancel "$slurm_job"' EXIT
}

# Waits until no task of the job is left to run. `sbatch --wait` will not do: it is slow to notice, and takes a task that was
# cancelled in the queue for a success. A controller that does not answer is asked again, for some minutes.
slurm_wait() {
    local answer pause=0 silent=0
    while sleep $((++pause < 40 ? pause / 4 + 1 : 10)); do
        if answer=$(slurm_ask squeue --noheader --all --jobs "$slurm_job" --format 'task %i' 2>&1); then
            [[ $answer == *"task $slurm_job"* ]] || break
            silent=0
        elif [[ $answer == *'Invalid job id'* ]]; then
            break
        elif ((++silent == 30)); then
            die "cannot follow Slurm job $slurm_job: $answer"
        fi
    done
    trap - EXIT
}

# slurm_state TASK    How a task ended that did not finish its work.
slurm_state() {
    local answer
    answer=$(slurm_ask squeue --noheader --all --states all --jobs "${slurm_job}_$1" --format 'state %T' 2>/dev/null)
    if [[ $answer =~ state\ ([A-Z_]+) && ${BASH_REMATCH[1]} != COMPLETED ]]; then
        echo "${BASH_REMATCH[1],,}"
    else
        echo 'cancelled or lost'
    fi
}

# slurm_script PREFIX LINE...    The tasks belong to this run, so they get its draft.
slurm_script() {
    printf '%s\n' '#!/usr/bin/env bash' "export TRACEPIPE_DRAFT=${draft@Q}" "prefix=${1@Q}" "${@:2}" >"$1.sh" || exit 1
}

# slurm_summarize PER_TASK RANK...    Names the tasks that did not end well.
slurm_summarize() {
    local per_task=$1 ranks=("${@:2}") prefix=$logs/summarize limit task tasks failed=''
    # shellcheck disable=SC2016 # for the task's shell
    slurm_script "$prefix" 'read -ra ranks < <(sed -n "$((SLURM_ARRAY_TASK_ID + 1))p" "$prefix.tasks") || exit' \
        "${job_command[*]@Q}"' -j "${SLURM_CPUS_PER_TASK:-1}" summarize "${ranks[@]}" && : >"$prefix$SLURM_ARRAY_TASK_ID.done"'

    # The limit of another cluster shows only in its refusal.
    for ((limit = $(slurm_array_limit); ; limit = tasks / 2)); do
        ((per_task * limit >= ${#ranks[@]})) || per_task=$(((${#ranks[@]} + limit - 1) / limit))
        tasks=$(((${#ranks[@]} + per_task - 1) / per_task))
        for ((task = 0; task < tasks; task++)); do echo "${ranks[*]:task * per_task:per_task}"; done >"$prefix.tasks" || exit 1
        slurm_submit "$prefix" "$tasks" && break
    done
    say "Slurm job $slurm_job: ${#ranks[@]} to read, in an array of $tasks"
    slurm_wait

    for ((task = 0; task < tasks; task++)); do
        [[ ! -s $prefix$task.log ]] || cat -- "$prefix$task.log" >&2
        [[ ! -e $prefix$task.done ]] || continue
        say "Slurm task ${slurm_job}_$task did not finish ($(slurm_state "$task")); it had rank ${ranks[*]:task * per_task:per_task}"
        failed=yes
    done
    [[ -z $failed ]] || say 'run the same command again to do only what is missing'
}

# Prints what the merge printed, and returns its status.
slurm_merge() {
    local prefix=$logs/merge
    # shellcheck disable=SC2016 # for the task's shell
    slurm_script "$prefix" "${job_command[*]@Q}"' merge >"$prefix.out"' 'status=$?' \
        '((status > 128)) || echo "$status" >"$prefix.done"' 'exit "$status"'
    slurm_submit "$prefix" 1
    say "Slurm job $slurm_job: the merge"
    slurm_wait

    [[ ! -s $prefix.out ]] || tell '%s\n' "$(<"$prefix.out")"
    [[ ! -s ${prefix}0.log ]] || cat -- "${prefix}0.log" >&2
    [[ ! -s $prefix.done ]] || return "$(<"$prefix.done")"
    say "the merge in Slurm job $slurm_job did not finish ($(slurm_state 0)); run the same command again"
    return 1
}

# slurm_steps OUT SBATCH_OPTIONS RANKS_PER_TASK OPTION...    Summarizes and merges what was planned in OUT, which is held.
slurm_steps() {
    local logs=$draft/ranks/slurm job_command sbatch_options pending status
    command -v sbatch >/dev/null || die 'sbatch is not on the PATH; --slurm needs a Slurm cluster'
    xargs true <<<"$2" 2>/dev/null || misuse "--sbatch has an unmatched quote: $2"
    mapfile -td '' sbatch_options < <(xargs -r printf '%s\0' <<<"$2")

    # Results that are up to date are only printed, which needs no job.
    mapfile -t pending < <(trace-job -o "$1" "${@:4}" pending)
    if ((${#pending[@]} == 0)); then
        trace-job -o "$1" "${@:4}" merge
        return
    fi

    job_command=("$(realpath -s -- "$(command -v trace-job)")" -o "$(realpath -s -- "$1")" "${@:4}")
    mkdir -p -- "$logs" || exit 1
    ((${#pending[@]} == 1)) || slurm_summarize "$3" "${pending[@]:0:${#pending[@]}-1}"
    slurm_merge
    status=$?

    publish --prune ranks/slurm >/dev/null || return
    return "$status"
}
