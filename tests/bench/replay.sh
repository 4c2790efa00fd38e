#!/usr/bin/env bash
# How near a replay comes to a job that is simulated again with the change, and what replaying costs beside reading.
# PROFILES, a list of files or folders, adds real jobs, which must replay to their recorded step.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"

first_seed=${SEED:-20000} trials=${TRIALS:-50}

mean_step() { jq "select(.type == \"$1\" and .step == null).$2"; }

# trial KIND SEED: prints the kind, the error of the predicted step, and the job
trial() {
    local ranks tensor pipeline format sends buckets extra cause scale truth predicted
    RANDOM=$2
    one_of ranks 8 16
    one_of tensor 1 2
    one_of pipeline 1 1 2 4
    one_of format kineto kineto ascend ascend-db
    one_of sends blocking batched
    one_of buckets '' 2
    one_of extra --sync-events --autograd-thread --skew=3ms
    [[ $format == kineto ]] || extra=--skew=3ms
    one_of cause slow_compute load_imbalance slow_dispatch slow_data sync_copy
    one_of scale 'gemm=0.5' 'attention=2' 'gemm|attention|norm=0.05' 'nccl|hcom=4' 'nccl|hcom=0.25' 'forward$=3'

    local job=(--format "$format" --ranks "$ranks" --tensor "$tensor" --pipeline "$pipeline" --layers 2 --sends "$sends"
        ${buckets:+--buckets "$buckets"} --skew 3ms "$extra" --seed "$2" --times)
    local rank=$((RANDOM % ranks)) change=(--scale "$scale") recorded=() again=(--scale "$scale")
    [[ $1 == scale ]] || change=(--fix "$rank") recorded=(--fault "$cause:$rank:0.4") again=()

    rm -rf "$work/job" "$work/again"
    trace-synth -o "$work/job" "${job[@]}" "${recorded[@]}" >/dev/null
    truth=$(trace-synth -o "$work/again" --only 0 "${job[@]}" "${again[@]}" | mean_step simulated dur)
    predicted=$(trace-read "$work/job" | trace-replay "${change[@]}" 2>/dev/null | mean_step replay predicted)
    jq -nc --arg kind "$1" --arg job "${job[*]} ${recorded[*]} / ${change[*]}" "{\$kind, error: ($predicted / $truth - 1), \$job}"
}

for kind in scale fix; do
    for ((i = 0; i < trials; i++)); do trial "$kind" $((first_seed + i)); done
done >"$work/trials.ndjson"
[[ -z ${SHOW_WRONG-} ]] || jq -c 'select(.error | fabs > 0.02)' "$work/trials.ndjson"

printf '\nThe replay against the job simulated again\n| Change | Trials | Median error | 90th percentile | Worst |\n|---|---|---|---|---|\n'
jq -sr 'def percent: "\(. * 10000 | round / 100)%"; group_by(.kind)[] | .[0].kind as $kind | map(.error | fabs) | sort
    | "| --\($kind) | \(length) | \(.[length / 2 | floor] | percent) | \(.[length * 0.9 | floor] | percent) | \(.[-1] | percent) |"' \
    "$work/trials.ndjson"

# cpu_seconds COMMAND: the least of three runs
cpu_seconds() {
    for _ in 1 2 3; do /usr/bin/time -f '%U %S' bash -c "$1 >/dev/null 2>&1" 2>&1; done |
        awk '{ time = $1 + $2; if (NR == 1 || time < least) least = time } END { print least }'
}

printf '\nThe time of replaying\n| Ranks | Steps | From | trace-read, CPU s | trace-replay, CPU s | Ratio |\n|---|---|---|---|---|---|\n'
for size in 64:20 256:20 64:80; do
    rm -rf "$work/job"
    trace-synth -o "$work/job" --ranks "${size%:*}" --steps "${size#*:}" --tensor 2
    trace-read "$work/job" >"$work/records"
    trace-summarize "$work/records" >"$work/summaries"
    reading=$(cpu_seconds "trace-read $work/job")
    for from in records summaries; do
        awk -v size="$size" -v from=$from -v reading="$reading" -v replaying="$(cpu_seconds "trace-replay --scale gemm=0.5 $work/$from")" \
            'BEGIN { sub(":", " | ", size); printf "| %s | %s | %.2f | %.2f | %.2f |\n", size, from, reading, replaying, replaying / reading }'
    done
done

[[ -n ${PROFILES-} ]] || exit 0
printf '\nReal jobs, with no change\n| Job | Replayed against recorded | Unexplained |\n|---|---|---|\n'
for job in $PROFILES; do
    trace-read "$job" 2>/dev/null | trace-replay 2>/dev/null | jq -r --arg job "${job##*/}" 'select(.type == "replay" and .step == null)
        | "| \($job) | \((.replayed / .recorded - 1) * 10000 | round / 100)% | \(.unexplained / .recorded * 1000 | round / 10)% |"'
done
