#!/usr/bin/env bash
# trace-analyze: a job's profiles in; the verdict on the terminal, and every table in a folder, out.
#
# It takes three steps. `plan` lists the files of each rank, `summarize` reads each rank once, and `merge` reads only the
# summaries. A rank whose files have not changed keeps its summary.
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
option slurm '' '' 'read the ranks in a Slurm job array'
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
declare out
as_path out "${opt[output]%/}"
out=${out:-/} ranks=$out/ranks
status=0

# Writes RANK.job for each rank: the options and files for trace-read, after a line that changes when any file does.
plan() {
    local rank stamp path name old others=0 listed=0
    local -A stamps=() files=()
    local -a paths=() names=()
    for path in "${operands[@]}"; do
        [[ -f $path || -d $path || ! -e $path && $path != - ]] || misuse "$path: a profile must be a file or a folder"
        [[ $path == /* ]] || path=$PWD/$path
        paths+=("$path")
    done
    trace-read --list --null "${strict[@]}" -- "${paths[@]}" >"$draft/list" || status=1
    while IFS= read -rd '' rank && IFS= read -rd '' stamp && IFS= read -rd '' path; do
        name=${rank:-other$((others++))}
        [[ -n ${files[$name]-} ]] || names+=("$name")
        stamps[$name]+=" $stamp" files[$name]+=" $((listed++))"
        paths[listed - 1]=$path
    done <"$draft/list"
    for name in "${names[@]}"; do
        local -a job=("@VERSION@${stamps[$name]}" ${opt[salvage]:+--salvage} "${strict[@]}")
        [[ $name == other* ]] || job+=(--as-rank "$name")
        for path in ${files[$name]}; do job+=("${paths[path]}"); done
        old=()
        [[ ! -f $ranks/$name.job ]] || mapfile -td '' old <"$ranks/$name.job"
        [[ ${old[*]} != "${job[*]}" || -e $ranks/$name.failed ]] || continue
        [[ ${#old[@]} == 0 ]] || rm -f -- "$ranks/$name".*
        printf '%s\0' "${job[@]}" >"$ranks/$name.job" || exit 1
    done
    for path in "$ranks"/*.job; do
        name=${path##*/} name=${name%.job}
        [[ ! -e $path || -n ${files[$name]-} ]] || rm -f -- "$ranks/$name".*
    done
    printf '%s\n' "${names[@]}" >"$draft/list" || exit 1
    cmp -s -- "$draft/list" "$ranks/list" || mv -f -- "$draft/list" "$ranks/list" || exit 1
}

# Makes RANK.ndjson. A profile that cannot be read whole leaves RANK.failed too, and the other ranks go on.
summarize() {
    local name=$1 job results
    mapfile -td '' job <"$ranks/$name.job" || return 1
    trace-read ${opt[jobs]:+-j "${opt[jobs]}"} "${job[@]:1}" |
        trace-summarize --tables --timeline "$draft/$name.timeline" "${strict[@]}" >"$draft/$name.ndjson"
    results=("${PIPESTATUS[@]}")
    if ((results[0] > 1 || results[1] > 0)); then
        return 1
    elif ((results[0])); then
        [[ $name == other* ]] || echo "{\"type\":\"source\",\"rank\":$name,\"truncated\":true}" >>"$draft/$name.ndjson"
        : >"$ranks/$name.failed"
    fi
    mv -f -- "$draft/$name".{timeline,ndjson} "$ranks"
}

# Shares the ranks that have no summary among workers, several to each call.
summarize_all() {
    local name cores jobs todo=()
    while read -r name; do
        [[ -z $name || -e $ranks/$name.ndjson ]] || todo+=("$name")
    done <"$ranks/list"
    ((${#todo[@]})) || return 0
    if [[ -n ${opt[slurm]-} ]]; then
        local absolute
        absolute=$(realpath -s -- "$out")
        slurm_array "$absolute/ranks/slurm" "${opt[sbatch]-}" "${opt[ranks-per-task]-16}" \
            "$self" --step summarize -o "$absolute" "${strict[@]}" < <(printf '%s\n' "${todo[@]}")
        return
    fi
    cores=$(nproc) jobs=${opt[jobs]-$((cores > 16 ? 16 : cores))}
    local workers=$((jobs < ${#todo[@]} ? jobs : ${#todo[@]}))
    local batch=$((${#todo[@]} / (workers * 8) + 1))
    printf '%s\n' "${todo[@]}" | xargs -P "$workers" -n "$batch" "$self" --step summarize -o "$out" \
        -j $((jobs / workers > 8 ? 8 : jobs / workers)) "${strict[@]}"
}

# Every summary, in the order of the ranks.
summaries() { (cd -- "$ranks" && printf '%s\0' "${done_ranks[@]}" | xargs -0 cat); }

# grep, to which no match is no failure.
lines() { LC_ALL=C grep -E "$@" || (($? == 1)); }

# Starts a command beside the main line; await then fails if any did.
started=()
beside() {
    "$@" &
    started+=($!) at_exit=wait
}
await() {
    local pid
    for pid in "${started[@]}"; do wait "$pid" || exit 1; done
    started=()
}

# The tables in the summaries. Ranks without sub-tasks left their collectives there, to be matched here.
# shellcheck disable=SC2317 # `beside` calls it
rank_tables() {
    summaries | lines '^\{"type":"s(pan|ource)"' >"$draft/collectives" &&
        summaries | lines -v '^\{"type":"(span|rank_(activity|kernel|collective))"' || return 1
    ! grep -q '^{"type":"span"' "$draft/collectives" || comm-wait "$draft/collectives" | lines -v '^\{"type":"source"'
}

merge() {
    local name failed=() file
    done_ranks=()
    while read -r name; do
        [[ -z $name || -e $ranks/$name.ndjson && ! -e $ranks/$name.failed ]] || failed+=("$name")
        [[ ! -e $ranks/$name.ndjson ]] || done_ranks+=("$name.ndjson")
    done <"$ranks/list" || exit 1
    ((${#done_ranks[@]})) || die 'no rank could be read'

    beside rank_tables >"$draft/tables"
    summaries | trace-diagnose --details >"$draft/verdict" || exit 1
    lines '^\{"type":"(finding|note)"' "$draft/verdict" >"$draft/findings.ndjson" || exit 1
    await
    lines -v '^\{"type":"source"' "$draft/verdict" >>"$draft/tables" || exit 1
    beside trace-write --to ndjson --split "$draft" "$draft/tables"
    beside trace-write --to csv --split "$draft" "$draft/tables"

    # The page shows the slowest step of the two ranks that the verdict picked.
    local timelines=()
    for file in "$ranks"/other*.timeline; do [[ ! -f $file ]] || timelines+=("$file"); done
    [[ $(grep '^{"type":"job"' "$draft/verdict") =~ \"focus_rank\":([0-9]*),\"peer_rank\":([0-9]*) ]]
    for name in "${BASH_REMATCH[@]:1}"; do
        [[ ! -f $ranks/$name.timeline ]] || timelines+=("$ranks/$name.timeline")
    done
    trace-report -o "$draft/report.html" "$draft/tables" "${timelines[@]}" || exit 1
    await

    # The tables of an earlier run go, so that none outlives its data.
    if [[ -f $ranks/tables ]]; then
        while read -r file; do [[ -e $draft/$file ]] || rm -f -- "$out/$file"; done <"$ranks/tables"
    fi
    (cd -- "$draft" && printf '%s\n' *.*) >"$ranks/tables"
    mv -f -- "$draft"/*.* "$out" || exit 1
    [[ ! -s $draft/verdict ]] || trace-write --to summary "$draft/verdict" || exit 1
    tell '\nReport: %s/report.html, with every table beside it\n' "$out"
    ((${#failed[@]} == 0)) || die "could not read all of rank ${failed[*]}; the verdict goes without what is missing"
}

[[ ${opt[step]-} == merge ]] || ((${#operands[@]})) || misuse 'name the folder or the files that hold the profiles'
[[ ${opt[step]-plan} == @(plan|summarize|merge) ]] || misuse "--step takes plan, summarize or merge, not '${opt[step]}'"
begin_draft "$ranks"
case ${opt[step]-} in
plan) plan ;;
summarize) for rank in "${operands[@]}"; do summarize "$rank" || status=1; done ;;
merge) merge ;;
*)
    plan
    summarize_all || status=1
    merge
    ;;
esac
exit "$status"
