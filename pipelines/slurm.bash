# shellcheck shell=bash
# Shares work among the tasks of a Slurm job array. `make` pastes it into the pipelines that use it.

declare command at_exit

# Waits until no task of the job $1 is left to run. `sbatch --wait` will not do: it is slow to notice, and takes a task
# that was cancelled in the queue for a success. A controller that does not answer is asked again, for some minutes.
slurm_wait() {
    local active pause=0 silent=0
    while sleep $((++pause < 40 ? pause / 4 + 1 : 10)); do
        if active=$(LC_ALL=C squeue -h -j "$1" -o %i 2>&1); then
            [[ -n $active ]] || return 0
            silent=0
        elif [[ $active == *'Invalid job id'* ]]; then
            return 0
        elif ((++silent == 30)); then
            die "cannot follow Slurm job $1: $active"
        fi
    done
}

# slurm_array FOLDER SBATCH_OPTIONS PER_TASK COMMAND... < NAMES
# Runs COMMAND with PER_TASK of the names in each task, and names the tasks that did not end well. The nodes must see FOLDER.
slurm_array() {
    local folder=$1 per_task=$3 names options job task tasks limit state failed=0
    command -v sbatch >/dev/null || die 'sbatch is not on the PATH; --slurm needs a Slurm cluster'
    mapfile -t names
    xargs true <<<"$2" 2>/dev/null || misuse "--sbatch has an unmatched quote: $2"
    mapfile -td '' options < <(xargs -r printf '%s\0' <<<"$2")
    shift 3
    limit=$(scontrol show config 2>/dev/null | awk '$1 == "MaxArraySize" && $3 > 0 { print $3 }') limit=${limit:-1000}
    ((per_task * limit >= ${#names[@]})) || per_task=$(((${#names[@]} + limit - 1) / limit))
    tasks=$(((${#names[@]} + per_task - 1) / per_task))

    rm -rf -- "$folder" && mkdir -- "$folder" || exit 1
    for ((task = 0; task < tasks; task++)); do echo "${names[*]:task * per_task:per_task}"; done >"$folder/tasks" || exit 1
    cat >"$folder/script" <<END || exit 1
#!/usr/bin/env bash
folder=${folder@Q}
read -ra names < <(sed -n "\$((SLURM_ARRAY_TASK_ID + 1))p" "\$folder/tasks")
${*@Q} -j "\${SLURM_CPUS_PER_TASK:-1}" "\${names[@]}" && : >"\$folder/\$SLURM_ARRAY_TASK_ID.done"
END
    job=$(sbatch --job-name "$command" --array "0-$((tasks - 1))" --output "${folder//%/%%}/%a.log" "${options[@]}" \
        --parsable "$folder/script" </dev/null) || die 'sbatch did not take the job'
    job=${job%%;*}
    [[ $job =~ ^[0-9]+$ ]] || die "sbatch gave no job number: $job"
    at_exit="scancel $job"
    say "Slurm job $job: ${#names[@]} to read, in an array of $tasks"
    slurm_wait "$job"
    # shellcheck disable=SC2034 # common.sh runs it
    at_exit=

    for ((task = 0; task < tasks; task++)); do
        [[ ! -s $folder/$task.log ]] || cat -- "$folder/$task.log" >&2
        [[ ! -e $folder/$task.done ]] || continue
        state=$(squeue -h -t all -j "${job}_$task" -o %T 2>/dev/null)
        [[ -n $state && $state != COMPLETED ]] || state='cancelled or lost'
        say "Slurm task ${job}_$task did not finish (${state,,}); it had rank ${names[*]:task * per_task:per_task}"
        failed=1
    done
    ((failed == 0)) || say 'run the same command again to do only what is missing'
    return "$failed"
}
