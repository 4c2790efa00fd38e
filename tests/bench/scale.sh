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
    [[ -d ranks-$ranks ]] || trace-synth -o "ranks-$ranks" --ranks "$ranks" --tensor 8 --fault slow_compute:77 >/dev/null
done
[[ -d ranks-large ]] || trace-synth -o ranks-large --ranks 32 --tensor 8 --layers 32 --steps 100 --fault slow_compute:7 >/dev/null
few=$(analyze ranks-128) wanted=$(verdict) many=$(analyze ranks-1024)
row "1,024 ranks of $(du -sm ranks-1024 | cut -f 1) MiB in all, against 128" "$many" "$few" s 10
[[ -n $wanted && $(verdict) == "$wanted" ]] || { echo "scale: the verdicts differ" >&2 && exit 1; }
row "their merge alone, against the whole" "$(BEFORE='rm -f out/ranks/merged' seconds 'trace-analyze -o out --step merge')" "$many" s
row "a run with nothing to do, against the whole" "$(seconds 'trace-analyze -o out ranks-1024')" "$many" s
row "their report, against 10 MB" "$(($(stat -c %s out/report.html) / 1000))e-3" 10 MB 1
rm -rf out
row "their largest process, against 256 MB" "$(megabytes trace-analyze -o out ranks-1024)" 256 MB 1
for job in ranks-128 ranks-large; do
    row "One core against two: $(find $job -type f | wc -l) ranks of $(du -sm $job | cut -f 1) MiB in all" \
        "$(analyze $job 'taskset -c 0')" "$(analyze $job 'taskset -c 0,1')" s 'at least 1.7'
done

small=$(sized 200) large=$(sized 4000) size=$(($(stat -c %s "$large") / 1000000))
piped=$(seconds "trace-read ${small@Q} | trace-overlap")
row "trace-analyze on 200 MB, against trace-read and trace-overlap" "$(analyze "${small@Q}")" "$piped" s 2
for pack in echo packed; do
    name="4 GB$([[ $pack == echo ]] || echo ', gzip')" file=$($pack "$large") little=$($pack "$small")
    row "trace-analyze on $name, against 200 MB" "$(analyze "${file@Q}")" "$(analyze "${little@Q}")" s 'about 20'
    rm -rf out
    row "$name: largest process, against the plain size" "$(megabytes trace-analyze -o out "$file")" "$size" MB 0.4
    cp out/overlap.ndjson "overlap-$pack.ndjson"
done
cmp overlap-echo.ndjson overlap-packed.ndjson
echo "Steps of the 4 GB trace: $(wc -l <overlap-echo.ndjson); different figures among them:" \
    "$(jq -c '[.computing, .communication, .overlapped]' overlap-echo.ndjson | sort -u | wc -l)"
