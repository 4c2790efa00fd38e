#!/usr/bin/env bash
# Simulated inference servers: how the cost grows with the steps, and how often the verdict and the comparison are right.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"

first_seed=${SEED:-20000} trials=${TRIALS:-30}

# costs STEPS: prints the seconds, the megabytes of memory and the kilobytes of the page
costs() {
    local profiles=$work/server-$1 time memory
    rm -rf "$profiles"
    trace-synth -o "$profiles" --server --ranks 2 --steps "$1"
    time=$(RUNS=${RUNS:-3} analyzed "$profiles")
    memory=$(analyzed_megabytes "$profiles")
    echo "$time $memory $(($(wc -c <"$out/report.html") / 1000))"
}

few=$(costs 1000) many=$(costs 10000)
read -r -a short <<<"$few"
read -r -a long <<<"$many"
heading "A server's 10,000 steps against 1,000"
row Time "${long[0]}" "${short[0]}" s
row Memory "${long[1]}" "${short[1]}" MB
row "The page" "${long[2]}" "${short[2]}" kB

# summarized NAME SEED OPTION...: a server under a random load. Leaves $work/NAME.summary and $work/truth.
summarized() {
    local steps prefills batch
    one_of steps 100 200 400
    one_of prefills 0.05 0.1 0.3
    one_of batch 16 32 128

    rm -rf "$work/server"
    trace-synth -o "$work/server" --server --ranks "$ranks" --noise "$noise" --steps "$steps" --prefills "$prefills" \
        --batch "$batch" --seed "$2" "${@:3}" >"$work/truth"
    trace-read "$work/server" | trace-summarize >"$work/$1.summary"
}

# diagnosed SEED [FAULT]: the fault must be found, with its rank and site. No other rank may be named, and no other cause
# that can be planted.
diagnosed() {
    summarized new "$1" ${2:+--fault "$2"}
    trace-diagnose "$work/new.summary" | jq -se --slurpfile truth "$work/truth" '
        map(select(.type == "finding" and (.rank != null or (.cause | IN("slow_dispatch", "missed_graph"))))) as $found
        | ($truth | map([.rank, .cause]) | unique) == ($found | map([.rank, .cause]) | unique)
            and all($truth[]; .site == null or .site == $found[0].site)' >/dev/null
}

# compared SEED CHANGE OPTION...
compared() {
    summarized old "$1"
    summarized new $(($1 + trials)) "${@:3}"
    trace-compare --against "$work/old.summary" "$work/new.summary" | jq -se --arg change "$2" '.[0].change == $change' >/dev/null
}

# is_right KIND SEED
is_right() {
    local ranks noise strength
    RANDOM=$2
    one_of ranks 2 4 8
    one_of noise 0.01 0.02 0.04
    strength=$((20 + RANDOM % 60))e-2

    case $1 in
    healthy) diagnosed "$2" ;;
    rank) diagnosed "$2" "slow_compute:$((RANDOM % ranks)):$strength" ;;
    scheduler) diagnosed "$2" "slow_scheduler:all:$strength" ;;
    graph) diagnosed "$2" "missed_graph:all:$((1 + RANDOM % 3)):$((3 + RANDOM % 4))" ;;
    mix) compared "$2" same ;;
    decode) compared "$2" slower --scale decode=1.1 ;;
    esac
}

# score KIND WHAT
score() {
    local right=0 seed
    for ((seed = first_seed; seed < first_seed + trials; seed++)); do
        if is_right "$1" "$seed"; then
            right=$((right + 1))
        elif [[ -n ${SHOW_WRONG-} ]]; then
            echo "wrong: $1, seed $seed" >&2
        fi
    done
    echo "| $2 | $trials | $right |"
}

printf '\nThe verdict on simulated servers\n| Servers | Trials | Right |\n|---|---|---|\n'
score healthy Healthy
score rank "A slow rank"
score scheduler "A slow scheduler"
score graph "Decodes that miss their graph"
score mix "Compared: only the mix differs"
score decode "Compared: another mix, and the decode's kernels 10% slower"
