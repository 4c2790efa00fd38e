#!/usr/bin/env bash
# trace-analyze: a job's profiles in; the verdict on the terminal, and every table in a folder, out.
#
# It takes the three steps of trace-job(1). `plan` lists the files of each rank. `summarize` reads each rank that has changed,
# as `trace-read | trace-summarize --tables` would. `merge` is trace-diagnose, trace-write and trace-report on the summaries.
# shellcheck source=pipelines/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=pipelines/slurm.bash
. "$(dirname "$0")/slurm.bash"

command=trace-analyze operands_help='-o OUT PROFILE...'
summary='Say which rank holds a job back, why, at which line, and what that costs.'
example='trace-analyze -o out PROFILE_DIR'
option output o OUT 'write the results into the folder OUT'
option jobs j N 'read N ranks at a time (default: the cores, up to 16)'
option salvage '' '' 'accept files that are cut short'
option comm-name '' REGEX 'kernels whose names match are communication too'
option step-name '' REGEX 'spans whose names match are the steps'
option encoding '' NAME 'the encoding of text with no byte-order mark (default: UTF-8)'
option new-marks '' '' 'read raw slices in the layout of the newest chips'
option tick-mhz '' MHZ 'the tick rate of marks, where the profile does not give it'
option if-changed '' '' 'print nothing if the results are up to date'
option slurm '' '' 'read the ranks, and merge them, in Slurm jobs'
option sbatch '' OPTIONS "with --slurm: more options for sbatch, such as '-p cpu -t 30'"
option ranks-per-task '' N 'with --slurm: ranks in a task (default: 16)'
option step '' 'plan|summarize|merge' 'take one step only; summarize takes ranks as operands'
parse_options "$@"

[[ -n ${opt[output]-} ]] || misuse 'name the folder for the results with -o'
for name in jobs ranks-per-task; do
    [[ ${opt[$name]-1} =~ ^[1-9][0-9]{0,8}$ ]] || misuse "--$name takes a whole number, 1 or more, not '${opt[$name]}'"
done
[[ -n ${opt[slurm]-} || -z ${opt[sbatch]-}${opt[ranks-per-task]-} ]] || misuse '--sbatch and --ranks-per-task need --slurm'
[[ -z ${opt[slurm]-} || -z ${opt[step]-} ]] || misuse '--slurm takes all the steps, so it does not go with --step'
[[ ${opt[step]-plan} == @(plan|summarize|merge) ]] || misuse "--step takes plan, summarize or merge, not '${opt[step]}'"
[[ ${opt[step]-} == merge ]] || ((${#operands[@]})) || misuse 'name the folder or the files that hold the profiles'

declare out
as_path out "${opt[output]}"
flags=()
pass_on flags jobs salvage comm-name step-name encoding new-marks tick-mhz if-changed strict
[[ -z ${opt[step]-} ]] || exec trace-job -o "$out" "${flags[@]}" "${opt[step]}" -- "${operands[@]}"

hold "$out" "$@"
trace-job -o "$out" "${flags[@]}" plan --keep-going -- "${operands[@]}" || exit
if [[ -n ${opt[slurm]-} ]]; then
    slurm_steps "$out" "${opt[sbatch]-}" "${opt[ranks-per-task]-16}" "${flags[@]}"
    exit
fi

# A rank that cannot be read does not stop the others. The merge names it, and fails for it.
trace-job -o "$out" "${flags[@]}" summarize
trace-job -o "$out" "${flags[@]}" merge
