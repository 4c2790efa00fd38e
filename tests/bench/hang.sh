#!/usr/bin/env bash
# The verdict on simulated hangs: how often it is right, its speed against torchfrtrace, and how it grows with the ranks.
# HANGS is the number of seeded hangs, and SEED the first seed: develop with SEED=1, so that the default ones stay unseen.
# TORCH_PYTHON names a Python with torchfrtrace beside it. It needs 3 GB of disk.
# PARTS picks among accuracy, speed and growth.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"

dumps=$work/dumps
RUNS=${RUNS:-3}
trap 'rm -rf "$dumps"' EXIT

simulate() { rm -rf "$dumps" "$out" && trace-synth -o "$dumps" "$@" >"$work/truth.ndjson"; }

# choose_hang SEED: sets `options`
choose_hang() {
    local ranks tensor pipeline how ring recorder faults
    RANDOM=$1
    one_of ranks 16 16 32 32 64 64 128 256 512 1024
    one_of tensor 1 2 4 8
    one_of pipeline 1 2 4
    one_of how never_called device_stopped no_dump other_call network
    one_of ring 20 100 2000
    one_of recorder '' --json --only-active --device-times --gloo

    if [[ $recorder == --gloo ]] || ((tensor * pipeline > ranks)); then pipeline=1; fi
    faults=$how:$((RANDOM % ranks))
    if [[ $how != network ]] && ((RANDOM % 4 == 0)); then faults+=,$how:$((RANDOM % ranks)); fi

    options=(--ranks "$ranks" --tensor "$tensor" --pipeline "$pipeline" --steps 3 --layers 2 --skew 1s --seed "$1"
        --ring "$ring" ${recorder:+"$recorder"} --hang "$faults")
}

# score SEED: prints one record
score() {
    choose_hang "$1"
    simulate "${options[@]}"
    trace-read "$dumps" | comm-hang | jq -sc --arg options "${options[*]}" --slurpfile truth "$work/truth.ndjson" '
        def named: map(select(.rank != null) | {rank, how}) | sort;
        (map(select(.type == "finding")) | named) as $found | ($truth | named) as $planted
        | {$options, $found, $planted, exact: (($found | map(.rank)) == ($planted | map(.rank))),
           right: ($found == $planted), victims: (($found | map(.rank)) - ($planted | map(.rank)))}'
}

accuracy() {
    for ((seed = ${SEED:-20000}; seed < ${SEED:-20000} + ${HANGS:-300}; seed++)); do
        score "$seed"
    done >"$work/hangs.ndjson"

    jq -rs '"\nThe verdict on simulated hangs of 16 to 1,024 ranks\n| What | Result |\n|---|---|",
        "| Exactly the culprits | \(map(select(.exact)) | length) of \(length) |",
        "| And how each failed | \(map(select(.right)) | length) of \(length) |",
        "| Verdicts that name a victim | \(map(select(.victims != [])) | length) of \(length) |",
        (.[] | select(.right | not) | "wrong: trace-synth \(.options): planted \(.planted | tojson), got \(.found[:4] | tojson)")
    ' "$work/hangs.ndjson"
}

speed() {
    local peer ours theirs
    peer=$(dirname "${TORCH_PYTHON:-.}")/torchfrtrace
    simulate --ranks 256 --tensor 8 --steps 200 --hang never_called:77
    ours=$(analyzed "$dumps")

    heading "Dumps of 256 ranks, 2,000 entries each"
    if [[ -n ${TORCH_PYTHON:-} && -x $peer ]]; then
        theirs=$(WARMUP=0 RUNS=1 seconds "${peer@Q} --prefix trace_rank_ ${dumps@Q}")
        row "trace-analyze, against torchfrtrace" "$ours" "$theirs" s
    else
        lone_row "trace-analyze; torchfrtrace is left out, as it is not beside TORCH_PYTHON" "$ours" s
    fi
}

# Each of NCCL's dumps lists all ranks of the job, so their bytes grow faster than the ranks do.
growth() {
    local ranks
    local -A time memory size
    for ranks in 4096 16384; do
        simulate --ranks "$ranks" --tensor 8 --steps 12 --ring 100 --hang device_stopped:777
        size[$ranks]=$(du -sm "$dumps" | cut -f1)
        memory[$ranks]=$(analyzed_megabytes "$dumps")
        jq -se 'map(select(.type == "finding").rank) == [777]' "$out/findings.ndjson" >/dev/null || echo "wrong: the verdict on $ranks ranks"
        time[$ranks]=$(WARMUP=0 analyzed "$dumps")
    done

    heading "Dumps of 16,384 ranks against 4,096, 100 entries each"
    row "The dumps" "${size[16384]}" "${size[4096]}" MiB
    row "Time" "${time[16384]}" "${time[4096]}" s
    row "Memory" "${memory[16384]}" "${memory[4096]}" MB
}

for part in ${PARTS:-accuracy speed growth}; do
    "$part"
done
