#!/usr/bin/env bash
# trace-analyze: a job's profiles in; the verdict on the terminal, and every table in a folder, out.
#
# It takes the three steps of trace-job(1). `plan` lists the files of each rank. `summarize` reads each rank that has changed,
# as `trace-read | trace-summarize --tables` would. `merge` is `trace-diagnose --tables` on the summaries, then trace-write and
# trace-report on its records; trace-analyze(1) has those pipes.
# An earlier run is compared from its own folder of results, which is OUT/against if it is given as profiles.
# shellcheck source=pipelines/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=pipelines/slurm.bash
. "$(dirname "$0")/slurm.bash"

command=trace-analyze operands_help='-o OUT PROFILE...'
summary='Say why a job is slow: which rank, which cause, which line, and at what cost.'
example='trace-analyze -o out PROFILE_DIR'
option output o OUT 'write the results into the folder OUT'
option jobs j N 'read N ranks at a time (default: the cores, up to 16)'
option buffer-size S SIZE 'the memory for reading a rank; more goes to TMPDIR (default: 120M)'
option against '' OLD 'compare with an earlier run: its profiles, or its OUT folder'
option fail-above '' PERCENT 'with --against: end with status 3 if a step is slower by more, such as 5%'
option salvage '' '' 'accept files that are cut short'
option comm-name '' REGEX 'kernels whose names match are communication too'
option step-name '' REGEX 'spans whose names match are the steps'
option encoding '' NAME 'the encoding of text with no byte-order mark (default: UTF-8)'
option new-marks '' '' 'read raw slices in the layout of the newest chips'
option tick-mhz '' MHZ 'the tick rate of marks, where the profile does not give it'
option peak-tflops '' N 'the peak of the device, in TFLOP/s'
option peak-gbps '' N 'the peak of its memory, in GB/s'
option title '' TEXT 'the title of the report (default: the name of the first PROFILE)'
option report-ranks '' LIST "the ranks that the report's timeline holds, such as 0,4-7"
option report-steps '' LIST 'the steps that it holds'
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

declare out old
as_path out "${opt[output]}"
reading=()
pass_on reading jobs buffer-size salvage comm-name step-name encoding new-marks tick-mhz peak-tflops peak-gbps strict
flags=("${reading[@]}")
pass_on flags title report-ranks report-steps if-changed fail-above

old_profiles=''
if [[ -n ${opt[against]+given} ]]; then
    [[ -n ${opt[against]} ]] || misuse '--against takes the profiles or the OUT folder of the earlier run'
    as_path old "${opt[against]}"
    [[ -e $old ]] || die "$old: there is no such file or folder"

    if [[ ! -f $old/ranks/list ]]; then
        old_profiles=$old old=$out/against
        [[ ! $old_profiles -ef $out && ! $old_profiles -ef $old ]] ||
            misuse "$old_profiles: the results would be written among the earlier profiles; choose another folder with -o"
    fi
    flags+=("--against=$(realpath -sm -- "$old")")
fi

# Makes OUT/against of the earlier profiles, as far as they have changed. Sets old_status to 1 if some could not be read.
old_status=0
analyze_old() {
    [[ -n $old_profiles ]] || return 0
    trace-job -o "$old" "${reading[@]}" plan --keep-going -- "$old_profiles" || exit

    if [[ -n ${opt[slurm]-} ]]; then
        pass_on reading slurm sbatch ranks-per-task
        "$BASH" "$self" -o "$old" "${reading[@]}" -- "$old_profiles" >/dev/null
    else
        trace-job -o "$old" "${reading[@]}" summarize
        trace-job -o "$old" "${reading[@]}" merge >/dev/null
    fi || { say "that was in the earlier run, $old_profiles" && old_status=1; }
}

# finish STATUS    Bad data outweighs the gate.
finish() { exit $((old_status ? old_status : $1)); }

if [[ -n ${opt[step]-} ]]; then
    [[ ${opt[step]} == merge ]] || exec trace-job -o "$out" "${flags[@]}" "${opt[step]}" -- "${operands[@]}"
    analyze_old
    ((old_status)) || exec trace-job -o "$out" "${flags[@]}" merge -- "${operands[@]}"
    trace-job -o "$out" "${flags[@]}" merge -- "${operands[@]}"
    finish $?
fi

# `all` is plan, summarize and merge in one command, which starts sooner than three. The rest is for runs that need more between them.
[[ -n $old_profiles || -n ${opt[slurm]-} ]] || exec trace-job -o "$out" "${flags[@]}" all -- "${operands[@]}"

hold "$out" "$@"
trace-job -o "$out" "${flags[@]}" plan --keep-going -- "${operands[@]}" || exit
analyze_old
if [[ -n ${opt[slurm]-} ]]; then
    slurm_steps "$out" "${opt[sbatch]-}" "${opt[ranks-per-task]-16}" "${flags[@]}"
    finish $?
fi

# A rank that cannot be read does not stop the others. The merge names it, and fails for it.
trace-job -o "$out" "${flags[@]}" summarize
trace-job -o "$out" "${flags[@]}" merge
finish $?
