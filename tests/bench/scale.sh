#!/usr/bin/env bash
# trace-analyze on many ranks and on more cores. RANKS=16384 also runs that many small ranks, against a quarter of them.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"

# job RANKS OPTION...: prints the folder of a simulated job in which rank 7 is slow
job() {
    local path=$work/job-$1
    [[ -d $path ]] || { rm -rf "$path.part" &&
        trace-synth -o "$path.part" --tensor 8 --fault slow_compute:7 --ranks "$@" >/dev/null && mv "$path.part" "$path"; }
    echo "$path"
}

small_ranks() { job "$1" --steps 4 --layers 2; }

# Prints the folder of 64 ranks that hold nothing but 20,000 collectives each.
bare_collectives() {
    local path=$work/collectives
    [[ -d $path ]] || { mkdir -p "$path.part" && awk -v folder="$path.part" 'BEGIN {
        for (rank = 0; rank < 64; rank++) {
            file = folder "/rank-" rank ".json"
            printf "{\"distributedInfo\":{\"rank\":%d,\"world_size\":64},\"traceEvents\":[\n", rank >file
            for (i = 0; i < 20000; i++) {
                late = (rank * 7 + i) % 50
                printf "{\"ph\":\"X\",\"cat\":\"kernel\",\"name\":\"ncclDevKernel_AllReduce_Sum_bf16_RING_LL\",\"pid\":0,\"tid\":7," >file
                printf "\"ts\":%d,\"dur\":%d,\"args\":{\"device\":0,\"Collective name\":\"allreduce\",", 1000 + 200 * i + late, 150 - late >file
                printf "\"In msg nelems\":1024,\"Out msg nelems\":1024,\"dtype\":\"BFloat16\",\"Group size\":64," >file
                printf "\"Process Group Name\":\"0\"}},\n" >file
            }
            print "{}]}" >file
            close(file)
        } }' && mv "$path.part" "$path"; }
    echo "$path"
}

# once COMMAND: its seconds, for the rows that need no more
once() { RUNS=1 WARMUP=0 interleaved it "$1" && echo "${median[it]}"; }

size() { du -sb --apparent-size "$1" | awk '{ print $1 / 1e6 }'; }

# Speed counts only with the right answer.
check_verdict() {
    [[ $(jq -n 'first(inputs | select(.type == "finding")).rank' "$out/findings.ndjson") == 7 ]] ||
        { echo "scale: the verdict on $1 does not name rank 7" >&2 && exit 1; }
}

heading "Many ranks"

busy=$(job 32 --layers 32 --steps 70)
name="32 ranks, $(printf %.0f "$(size "$busy")") MB, with many collectives"
interleaved ours "taskset -c 0,1 $(analysis "$busy")" baseline "$(baseline_analysis "$busy" 'taskset -c 0,1')"
whole=${median[ours]}
check_verdict "$name"
row "$name: two cores, against one" "$whole" "$(once "taskset -c 0 $(analysis "$busy")")" s
baseline_row "the same on two cores"
row "the same: OUT, against the profiles" "$(size "$out")" "$(size "$busy")" MB
row "the same: the merge, against the whole" \
    "$(BEFORE="rm ${out@Q}/ranks/merged" once "taskset -c 0,1 trace-analyze -o ${out@Q} --step merge")" "$whole" s

bare=$(bare_collectives)
once "$(analysis "$bare")" >/dev/null
row "64 ranks of 20,000 bare collectives: OUT, against the profiles" "$(size "$out")" "$(size "$bare")" MB

many=$(small_ranks 2048)
interleaved ours "$(analysis "$many")" baseline "$(baseline_analysis "$many")"
whole=${median[ours]}
check_verdict "2,048 ranks"
lone_row "2,048 small ranks" "$whole" s
baseline_row "the same"
row "the same: a run with nothing to do, against the whole" "$(BEFORE=: once "$(analysis "$many")")" "$whole" s
row "the same: OUT, against the profiles" "$(size "$out")" "$(size "$many")" MB
lone_row "the same: the report" "$(size "$out/report.html")" MB
memory_row "the same: the largest process" "$many"

if [[ -n ${RANKS:-} ]]; then
    most=$(small_ranks "$RANKS")
    RUNS=1 interleaved most "$(analysis "$most")" quarter "$(analysis "$(small_ranks $((RANKS / 4)))" quarter)"
    row "$RANKS small ranks, against $((RANKS / 4))" "${median[most]}" "${median[quarter]}" s
    check_verdict "$RANKS ranks"
    memory_row "the same: the largest process" "$most"
fi
