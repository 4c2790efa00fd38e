# shellcheck shell=bash
# What the benchmarks share. Each figure is a ratio against a peer that runs in the same minute, on a warm page cache.
set -euo pipefail

SHARED=${SHARED:-../shared}
work=$BUILD/bench out=$BUILD/bench/out
mkdir -p "$work"

# seconds COMMAND: the median wall time of RUNS runs, each after the command BEFORE
seconds() {
    hyperfine --style none --warmup "${WARMUP:-1}" --runs "${RUNS:-7}" --prepare "${BEFORE:-:}" --shell 'bash -o pipefail' --export-json "$work/times.json" "$1" >/dev/null 2>&1
    jq '.results[0].median' "$work/times.json"
}

# interleaved NAME COMMAND [NAME COMMAND]...: sets median[NAME] to each command's median wall time, in seconds. They run in
# turn, RUNS times after a warm-up, so that a slow minute costs all alike. Each round starts with the command BEFORE, and with
# no results of `analysis`; it goes the other way round than the last. An empty COMMAND is left out.
declare -A median
interleaved() {
    local words=("$@") count=$(($# / 2)) round turn i start name seconds
    for ((round = -${WARMUP:-1}; round < ${RUNS:-15}; round++)); do
        eval "${BEFORE:-rm -rf ${out@Q} ${out@Q}-*}"
        for ((turn = 0; turn < count; turn++)); do
            i=$((round % 2 ? count - 1 - turn : turn))
            [[ -n ${words[2 * i + 1]} ]] || continue
            start=${EPOCHREALTIME/[.,]/}
            eval "${words[2 * i + 1]}" >/dev/null 2>&1 || { echo "bench: failed: ${words[2 * i + 1]}" >&2 && exit 1; }
            ((round < 0)) || echo "${words[2 * i]} $((${EPOCHREALTIME/[.,]/} - start))"
        done
    done >"$work/times"

    median=()
    while read -r name seconds; do median[$name]=$seconds; done < <(sort -k2n "$work/times" | awk '
        { times[$1, ++runs[$1]] = $2 / 1e6 }
        END { for (name in runs) print name, (times[name, int((runs[name] + 1) / 2)] + times[name, int(runs[name] / 2) + 1]) / 2 }')
}

# analysis PROFILE [SUFFIX]: prints the command that analyzes it into $out, or into $out-SUFFIX
analysis() { echo "trace-analyze -o ${out@Q}${2:+-$2} ${1@Q}"; }

# megabytes COMMAND...: the peak memory of its largest process
megabytes() {
    /usr/bin/time -f %M -o "$work/memory" "$@" >/dev/null
    awk 'END { printf "%.1f", $1 * 1024 / 1e6 }' "$work/memory"
}

# analyzed PROFILE: the seconds of trace-analyze into an empty folder, which is then $out
analyzed() { BEFORE="rm -rf ${out@Q}" seconds "$(analysis "$1")"; }
analyzed_megabytes() { rm -rf "$out" && megabytes trace-analyze -o "$out" "$1"; }

# With BASELINE=COMMIT, some rows are also measured against that commit, which is built once from the repository's history.
if [[ -n ${BASELINE:-} ]]; then
    baseline=$work/baseline-$(git rev-parse --short --verify "$BASELINE^{commit}")
    if [[ ! -f $baseline/built ]]; then
        mkdir -p "$baseline"
        git archive "$BASELINE" | tar -x -C "$baseline"
        MAKEFLAGS='' make -s -j"$(nproc)" -C "$baseline" BUILD=build all >&2
        touch "$baseline/built"
    fi
fi

# baseline_analysis PROFILE [PREFIX]: as `analysis`, by the baseline; nothing if there is none
baseline_analysis() { [[ -z ${BASELINE:-} ]] || echo "${2:-} ${baseline@Q}/build/bin/$(analysis "$1" baseline)"; }

# baseline_row WHAT: median[ours] against median[baseline], if there is one
baseline_row() { [[ -z ${BASELINE:-} ]] || row "$1, against $BASELINE" "${median[ours]}" "${median[baseline]}" s; }

# memory_row WHAT PROFILE: the largest process of trace-analyze, against the baseline's if there is one
memory_row() {
    local ours theirs
    if [[ -n ${BASELINE:-} ]]; then
        theirs=$(PATH=$baseline/build/bin:$PATH analyzed_megabytes "$2") ours=$(analyzed_megabytes "$2")
        row "$1, against $BASELINE" "$ours" "$theirs" MB
    else
        lone_row "$1" "$(analyzed_megabytes "$2")" MB
    fi
}

# one_of VARIABLE CHOICE...
one_of() { printf -v "$1" %s "${@:2+RANDOM%($#-1):1}"; }

heading() {
    printf '\n%s\n| What | Ours | Against | Ratio |\n|---|---|---|---|\n' "$1"
}

# row WHAT OURS AGAINST UNIT
row() {
    awk -v what="$1" -v a="$2" -v b="$3" -v unit="$4" \
        'BEGIN { printf "| %s | %.4g %s | %.4g %s | %.2f |\n", what, a, unit, b, unit, a / b }'
}

# lone_row WHAT OURS UNIT: a figure that has no peer
lone_row() { awk -v what="$1" -v a="$2" -v unit="$3" 'BEGIN { printf "| %s | %.4g %s | | |\n", what, a, unit }'; }

# sized_trace ascend|kineto MEGABYTES: prints the path of a trace of that size. It is tiled from a real one where the
# public data is at hand, and else simulated.
sized_trace() {
    local path=$work/$1-stacks-$2.json real=$SHARED/data/kineto/mi300-resnet.json.gz
    [[ $1 == kineto ]] || real=$SHARED/data/ascend/text-level1/rank0_ascend_pt/ASCEND_PROFILER_OUTPUT/trace_view.json
    if [[ ! -f $path && -f $real ]]; then
        python3 "$SHARED/bench/tile-trace" "$real" "$2" >"$path.part" && mv "$path.part" "$path"
    elif [[ ! -f $path ]]; then
        trace-synth -o "$work/one" --format "$1" --ranks 2 --only 0 --layers 16 --steps $(($2 * 12))
        find "$work/one" -name '*trace*.json' -exec mv {} "$path" \;
    fi
    echo "$path"
}

gzipped() {
    [[ $1.gz -nt $1 ]] || { gzip -c "$1" >"$1.part" && mv "$1.part" "$1.gz"; }
    echo "$1.gz"
}
