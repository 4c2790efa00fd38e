#!/usr/bin/env bash
# How often a comparison is right, on simulated pairs, and what it costs. Seeds below 10000 were used to develop it; these were not.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"

first_seed=${SEED:-10000} trials=${TRIALS:-300}
kernels=(attention_forward attention_backward gemm_nt gemm_tn)
causes=(slow_dispatch slow_data sync_copy slow_compute load_imbalance exposed_communication)

# summarize NAME OPTION...: simulates a job, and leaves NAME.truth and NAME.ndjson
summarize() {
    rm -rf "$work/job"
    trace-synth -o "$work/job" "${@:2}" >"$work/$1.truth"
    trace-read "$work/job" | trace-summarize >"$work/$1.ndjson"
}

# mean_step OPTION...: as the simulator knows it
mean_step() {
    rm -rf "$work/job"
    trace-synth -o "$work/job" --times "$@" | jq 'select(.type == "simulated" and .step == null).dur'
}

# trial SEED: prints one line for a pair of the same job, and one for a pair with a regression
trial() {
    local ranks tensor pipeline format steps noise kernel='' cause='' where change job
    RANDOM=$1
    one_of ranks 2 4 4 8 16
    one_of tensor 1 1 2
    one_of pipeline 1 1 1 2
    one_of format kineto ascend ascend-db
    one_of steps 3 4 5 6 8 12
    one_of noise 0.01 0.02 0.04 0.08
    ((tensor * pipeline <= ranks)) || tensor=1
    job=(--format "$format" --ranks "$ranks" --tensor "$tensor" --pipeline "$pipeline" --steps "$steps" --layers 2 --noise "$noise"
        --skew 3ms)

    if ((RANDOM % 2)); then
        one_of kernel "${kernels[@]}"
        change=(--scale "^$kernel\$=$((120 + RANDOM % 80))e-2")
    else
        one_of cause "${causes[@]}"
        one_of where all $((RANDOM % ranks))
        change=(--fault "$cause:$where:$((6 + RANDOM % 30))e-2")
        [[ $cause != exposed_communication ]] || change=(--fault "$cause:all:$((2 + RANDOM % 4))")
    fi

    summarize before "${job[@]}" --seed "$1" --stalls $((steps >= 6 && RANDOM % 3 == 0))
    job+=(--seed $(($1 + 500000)))
    summarize again "${job[@]}" --stalls $((steps >= 6 && RANDOM % 3 == 0))
    summarize after "${job[@]}" "${change[@]}"

    trace-compare "$work/before.ndjson" "$work/again.ndjson" |
        jq -sc --arg job "${job[*]}" '{kind: "same", $job, right: (.[0].change == "same"), named: (length - 2)}'

    # The first line must name the kernel or the line that was changed; where all kernels were, one of them and the rank.
    trace-compare "$work/before.ndjson" "$work/after.ndjson" |
        jq -sc --arg job "${job[*]} ${change[*]}" --arg kernel "$kernel" --arg cause "$cause" --slurpfile truth "$work/after.truth" \
            --argjson with "$(mean_step "${job[@]}" "${change[@]}")" --argjson without "$(mean_step "${job[@]}")" '
            .[1] as $first | $truth[0] as $planted
            | {kind: "regression", $job, share: ($with / $without - 1), found: (.[0].change == "slower"), $first}
            | .right = (.found and $first.delta > 0 and
                if $kernel != "" then $first.name == $kernel and $first.rank == null
                elif $cause == "exposed_communication" then $first.kind == "comm"
                elif $planted.site then $first.site == $planted.site and $first.rank == $planted.rank
                else $first.kind == "compute" and $first.rank == $planted.rank end)'
}

for ((i = 0; i < trials; i++)); do trial $((first_seed + i)); done >"$work/pairs.ndjson"

printf '\nTwo runs\n| Pairs | Trials | Right |\n|---|---|---|\n'
jq -sr 'def row($what; right): "| \($what) | \(length) | \(map(select(right)) | length) |";
    (map(select(.kind == "same")) | row("The same job is called the same"; .right), row("... and nothing is named"; .named == 0)),
    (map(select(.kind == "regression" and .share >= 0.05))
        | row("A regression of 5% or more is found"; .found), row("... with the right first line"; .right))' "$work/pairs.ndjson"

[[ -z ${ONLY_PAIRS-} ]] || exit 0
rm -rf "$work/job" "$work/old" "$work/new"
trace-synth -o "$work/job" --ranks 32 --tensor 2 --layers 16 --steps 12
analysis=$(RUNS=3 BEFORE="rm -rf ${work@Q}/old" seconds "trace-analyze -o ${work@Q}/old ${work@Q}/job")
trace-analyze -o "$work/new" "$work/job" >/dev/null

heading 'The cost of a comparison'
row 'trace-compare on two OUT folders, against the analysis of one' "$(seconds "trace-compare ${work@Q}/old ${work@Q}/new")" "$analysis" s
