#!/usr/bin/env bash
# trace-analyze on many ranks, on more cores, and on one large rank.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"
export RUNS=${RUNS:-3} WARMUP=0
cd "$work"

# analyze PROFILE [PREFIX]: the seconds of a run into an empty folder
analyze() { BEFORE='rm -rf out' seconds "${2:-} trace-analyze -o out $1"; }
verdict() { jq -c 'select(.type == "finding") | [.rank, .cause, .site]' out/findings.ndjson; }
sized() { (cd "$OLDPWD" && sized_trace ascend "$1"); }

heading "Scale"
for ranks in 128 1024; do
    [[ -d ranks-$ranks ]] || trace-synth -o "ranks-$ranks" --ranks "$ranks" --tensor 8 --fault slow_compute:77
done
few=$(analyze ranks-128) wanted=$(verdict)
row "1,024 ranks of $(du -sm ranks-1024 | cut -f 1) MiB in all, against 128" "$(analyze ranks-1024)" "$few" s 10
[[ -n $wanted && $(verdict) == "$wanted" ]] || { echo "scale: the verdicts differ" >&2 && exit 1; }
row "their merge alone, against the whole" "$(seconds 'trace-analyze -o out --step merge')" "$(RUNS=1 analyze ranks-1024)" s
row "their report, against 10 MB" "$(($(stat -c %s out/report.html) / 1000))e-3" 10 MB 1
rm -rf out
row "their largest process, against 256 MB" "$(megabytes trace-analyze -o out ranks-1024)" 256 MB 1
row "128 ranks on one core, against two" "$(analyze ranks-128 'taskset -c 0')" "$(analyze ranks-128 'taskset -c 0,1')" s 'at least 1.7'

small=$(sized 200) large=$(sized 4000) size=$(($(stat -c %s "$large") / 1000000))
piped=$(seconds "trace-read ${small@Q} | trace-overlap")
row "trace-analyze on 200 MB, against trace-read and trace-overlap" "$(analyze "${small@Q}")" "$piped" s 2
for pack in echo packed; do
    name="4 GB$([[ $pack == echo ]] || echo ', gzip')" file=$($pack "$large") little=$($pack "$small")
    row "trace-analyze on $name, against 200 MB" "$(RUNS=1 analyze "${file@Q}")" "$(analyze "${little@Q}")" s 'about 20'
    rm -rf out
    row "$name: largest process, against the plain size" "$(megabytes trace-analyze -o out "$file")" "$size" MB 0.4
    cp out/overlap.ndjson "overlap-$pack.ndjson"
done
cmp overlap-echo.ndjson overlap-packed.ndjson
echo "Steps of the 4 GB trace: $(wc -l <overlap-echo.ndjson); different figures among them:" \
    "$(jq -c '[.computing, .communication, .overlapped]' overlap-echo.ndjson | sort -u | wc -l)"
