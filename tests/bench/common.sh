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

# megabytes COMMAND...: the peak memory of its largest process
megabytes() {
    /usr/bin/time -f %M -o "$work/memory" "$@" >/dev/null
    awk 'END { printf "%.1f", $1 * 1024 / 1e6 }' "$work/memory"
}

# analyzed PROFILE [PREFIX]: the seconds of trace-analyze into an empty folder, which is then $out
analyzed() { BEFORE="rm -rf ${out@Q}" seconds "${2:-} trace-analyze -o ${out@Q} ${1@Q}"; }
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

# baseline_row WHAT OURS UNIT FUNCTION ARGUMENT...: a row against the same measurement of the baseline, if there is one
baseline_row() {
    [[ -n ${BASELINE:-} ]] || return 0
    local theirs
    theirs=$(PATH=$baseline/build/bin:$PATH "${@:4}")
    row "$1, against $BASELINE" "$2" "$theirs" "$3"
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
