#!/usr/bin/env bash
# How often the verdict is right, on simulated jobs. Seeds below 20000 were used to develop it; these were not.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"

first_seed=${SEED:-20000} trials=${TRIALS:-50}
causes=(slow_compute low_frequency load_imbalance slow_dispatch slow_data sync_copy)
formats=(kineto ascend ascend-db)

# fault RANKS [EVERY]: adds to $faults. Each cause is as likely, at a strength of 0.08 to 0.8.
fault() {
    local strength=$((8 + RANDOM % 73))
    faults+=${faults:+,}${causes[RANDOM % 6]}:$1:${strength}e-2:${2:-1}
}

# Sets the shape of a job of the kind $1.
choose_job() {
    one_of ranks 4 8 16 32 64
    one_of tensor 1 1 2 4
    one_of format "${formats[@]}"
    one_of steps 6 8 12
    one_of noise 0.01 0.02 0.04
    one_of sends blocking batched
    one_of buckets '' '' 2
    pipeline=1

    case $1 in
    one | healthy) ((ranks < 16 || RANDOM % 4)) || pipeline=2 ;;&
    healthy) ((pipeline > 1)) || one_of ranks 4 4 8 8 16 32 64 128 256 1024 ;;
    host) one_of ranks 16 32 64 ;;
    stage | two_in_stages | heavy | healthy_stages) one_of ranks 16 32 && one_of pipeline 2 4 && one_of tensor 1 2 ;;
    third) steps=12 ;;
    rotating) one_of tensor 1 1 2 && ranks=$((ranks < 8 ? 8 : ranks)) ;;
    link | absent) one_of format ascend ascend-db && ranks=$((ranks < 8 ? 8 : ranks)) ;;
    esac
}

# Sets the faults of a job of the kind $1, and the ranks to write.
choose_faults() {
    local rank=$((RANDOM % ranks)) cause
    faults='' only=all

    case $1 in
    one | stage) fault "$rank" ;;
    host) fault $((rank / 8 * 8))-$((rank / 8 * 8 + 7)) ;;
    two | two_in_stages) fault "$rank" && fault $(((rank + 1 + RANDOM % (ranks - 1)) % ranks)) ;;
    third) fault "$rank" 3 ;;
    heavy) faults=heavy_stage:$((RANDOM % pipeline)):$((20 + RANDOM % 60))e-2 ;;
    rotating) one_of cause load_imbalance garbage_collection && faults=$cause:rotating:$((15 + RANDOM % 60))e-2 ;;
    link) faults=slow_link:$rank:$((2 + RANDOM % 6)) ;;
    absent)
        rank=$((1 + rank % (ranks - 1))) only=0-$((rank - 1))
        ((rank + 1 == ranks)) || only+=,$((rank + 1))-$((ranks - 1))
        fault "$rank"
        ;;
    esac
}

# trial KIND SEED: prints {kind, job, truth, found}
trial() {
    local ranks tensor pipeline format steps noise sends buckets faults only
    RANDOM=$2
    choose_job "$1"
    choose_faults "$1"

    local options=(--format "$format" --ranks "$ranks" --tensor "$tensor" --pipeline "$pipeline" --steps "$steps"
        --layers $((pipeline > 1 || ranks > 64 ? 2 : 4)) --noise "$noise" --skew 3ms --sends "$sends" ${buckets:+--buckets "$buckets"}
        --stalls $((RANDOM % 3)) --seed "$2" --only "$only" ${faults:+--fault "$faults"})
    rm -rf "$work/job"
    trace-synth -o "$work/job" "${options[@]}" >"$work/truth"
    trace-read "$work/job" | trace-summarize | trace-diagnose |
        jq -sc --arg kind "$1" --arg job "${options[*]}" --slurpfile truth "$work/truth" '{$kind, $job, $truth,
            found: map(select(.type == "finding" and (.rank != null or .rotating or .cause == "slow_link")))}'
}

for kind in ${KINDS:-one healthy host two third rotating link absent stage two_in_stages heavy healthy_stages}; do
    for ((i = 0; i < trials; i++)); do trial "$kind" $((first_seed + i)); done
done >"$work/trials.ndjson"

# A trial counts if each of its faults costs 5% of a step or more. A site counts where the fault has one. The truth of a
# heavy stage or of uneven work takes that work away, and the verdict shares it out, so their gains are not compared.
jq -c 'select(all(.truth[]; .share >= 0.05)) | .kind as $kind | .found as $found
    | def key: [.rank, .src_rank, .dst_rank, .rotating];
    .right = (([.truth[] | key + [if $kind == "absent" then "late_peer" else .cause end]] | sort) == ([.found[] | key + [.cause]] | sort)
        and ($kind == "absent" or all(.truth[]; . as $t | .site == null or any($found[]; .rank == $t.rank and .site == $t.site))))
    | .innocent = (([.found[].rank] - [.truth[].rank] - [null]) | length)
    | .errors = if $kind == "rotating" then [] else [.truth[] as $t | .found[] | select(.rank == $t.rank) | (.lost / $t.lost - 1) | fabs] end
    | .gain_errors = if (.truth | length) == 1 and $kind != "rotating" then [.truth[] as $t | .found[] | (.gain / $t.gain - 1) | fabs] else [] end' \
    "$work/trials.ndjson" >"$work/scored.ndjson"
[[ -z ${SHOW_WRONG-} ]] || jq -c 'select(.right | not) | {job, found: [.found[] | [.rank, .cause, .site]]}' "$work/scored.ndjson"

printf '\nThe verdict on simulated jobs\n| Jobs | Trials | Right | Innocent ranks named | Median error of lost | Of gain |\n|---|---|---|---|---|---|\n'
jq -sr 'def median: if length == 0 then "" else "\(sort[length / 2 | floor] * 1000 | round / 10)%" end;
    [["one", "One fault, 4 to 64 ranks"], ["healthy", "Healthy, 4 to 1,024 ranks"], ["host", "A whole slow host"],
        ["two", "Two unrelated faults"], ["third", "A fault in a third of the steps"], ["rotating", "A straggler that rotates"],
        ["link", "A slow link (Ascend)"], ["absent", "The faulty rank has no profile (Ascend)"],
        ["stage", "Pipelines: one fault"], ["two_in_stages", "Pipelines: two faults"], ["heavy", "Pipelines: a heavy stage"],
        ["healthy_stages", "Pipelines: healthy"]][] as [$kind, $what]
    | map(select(.kind == $kind)) | select(length > 0)
    | "| \($what) | \(length) | \(map(select(.right)) | length) | \(map(.innocent) | add) | \([.[].errors[]] | median) | \([.[].gain_errors[]] | median) |"' \
    "$work/scored.ndjson"
