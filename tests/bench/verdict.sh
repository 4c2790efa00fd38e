#!/usr/bin/env bash
# How often the verdict is right, on simulated jobs. Seeds below 10000 were used to develop it; these were not.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"

first_seed=${SEED:-10000} trials=${TRIALS:-100}
causes=(slow_compute low_frequency load_imbalance slow_dispatch slow_data sync_copy)
formats=(kineto ascend ascend-db)

# one_of VARIABLE CHOICE...
one_of() { printf -v "$1" %s "${@:2+RANDOM%($#-1):1}"; }

# fault RANKS [EVERY]: adds to $faults. Each cause is as likely, at a strength of 0.08 to 0.8.
fault() {
    local strength=$((8 + RANDOM % 73))
    faults+=${faults:+,}${causes[RANDOM % 6]}:$1:${strength}e-2:${2:-1}
}

# trial KIND SEED: prints {kind, truth, found}
trial() {
    local kind=$1 ranks tensor pipeline=1 format steps noise faults='' more=() rank
    RANDOM=$2
    one_of ranks 4 8 16 32 64
    one_of tensor 1 1 2 4
    one_of format "${formats[@]}"
    one_of steps 6 8 12
    one_of noise 0.01 0.02 0.04
    case $kind in
    healthy) one_of ranks 4 4 8 8 16 32 64 128 256 1024 ;;
    host) one_of ranks 16 32 64 ;;
    stage) one_of ranks 16 32 && one_of pipeline 2 4 && one_of tensor 1 2 ;;
    third) steps=12 ;;
    link | absent) one_of format ascend ascend-db && ranks=$((ranks < 8 ? 8 : ranks)) ;;
    esac
    [[ $kind != @(one|healthy) ]] || ((ranks < 16 || ranks > 64 || RANDOM % 4)) || pipeline=2
    rank=$((RANDOM % ranks))
    case $kind in
    one | stage) fault "$rank" ;;
    host) fault $((rank / 8 * 8))-$((rank / 8 * 8 + 7)) ;;
    two) fault "$rank" && fault $(((rank + 1 + RANDOM % (ranks - 1)) % ranks)) ;;
    third) fault "$rank" 3 ;;
    link) faults=slow_link:$rank:$((2 + RANDOM % 6)) ;;
    absent) rank=$((1 + rank % (ranks - 1))) && fault "$rank" &&
        more=(--only "0-$((rank - 1))$( ((rank + 1 == ranks)) || echo ",$((rank + 1))-$((ranks - 1))")") ;;
    esac
    rm -rf "$work/job"
    trace-synth -o "$work/job" --format "$format" --ranks "$ranks" --tensor "$tensor" --pipeline "$pipeline" --steps "$steps" \
        --layers $((pipeline > 1 || ranks > 64 ? 2 : 4)) --noise "$noise" --skew 3ms --stalls $((RANDOM % 3 + ranks / 64)) --seed "$2" \
        ${faults:+--fault "$faults"} "${more[@]}" >"$work/truth"
    trace-read "$work/job" | trace-summarize | trace-diagnose | jq -sc --arg kind "$kind" --slurpfile truth "$work/truth" \
        --arg job "seed $2: $format, $ranks ranks, tensor $tensor, pipeline $pipeline, noise $noise, $faults" \
        '{$kind, $job, $truth, found: map(select(.type == "finding" and (.rank != null or .cause == "slow_link")))}'
}

for kind in ${KINDS:-one healthy host two third stage link absent}; do
    count=$trials
    [[ $kind != one ]] || count=$((3 * trials))
    for ((i = 0; i < count; i++)); do trial "$kind" $((first_seed + i)); done
done >"$work/trials.ndjson"

# A trial counts if each of its faults costs 5% of a step or more. A site counts where the fault has one.
jq -c 'select(all(.truth[]; .share >= 0.05)) | .kind as $kind | .found as $found
    | .right = (([.truth[] | [.rank, if $kind == "absent" then "late_peer" else .cause end, .src_rank, .dst_rank]] | sort)
            == ([.found[] | [.rank, .cause, .src_rank, .dst_rank]] | sort)
        and ($kind == "absent" or all(.truth[]; . as $t | .site == null or any($found[]; .rank == $t.rank and .site == $t.site))))
    | .errors = [.truth[] as $t | .found[] | select(.rank == $t.rank) | (.lost / $t.lost - 1) | fabs]' \
    "$work/trials.ndjson" >"$work/scored.ndjson"

printf '\nThe verdict\n| Jobs | Trials | Right | Target | Median error of lost |\n|---|---|---|---|---|\n'
jq -sr '[["one", "One fault, 4 to 64 ranks", "98%"], ["healthy", "Healthy, 4 to 1,024 ranks", "100%"], ["host", "A whole slow host", "90%"],
        ["two", "Two unrelated faults", "90%"], ["third", "A fault in a third of the steps", "90%"], ["stage", "A fault inside one pipeline stage", "90%"],
        ["link", "A slow link (Ascend)", ""], ["absent", "The faulty rank has no profile (Ascend)", ""]][] as [$kind, $what, $target]
    | map(select(.kind == $kind)) | select(length > 0) | ([.[].errors[]] | sort) as $errors
    | "| \($what) | \(length) | \(map(select(.right)) | length) | \($target) | \(if $errors == [] then "" else "\($errors[$errors | length / 2 | floor] * 1000 | round / 10)%" end) |"' \
    "$work/scored.ndjson"
