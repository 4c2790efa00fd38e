# shellcheck shell=bash
trace-synth -o ascend --format ascend --ranks 4 --steps 3 --layers 2 --fault slow_compute:3 --only 0,1
trace-synth -o kineto --ranks 4 --steps 3 --layers 2 --fault slow_dispatch:1,slow_data:all

for job in ascend kineto; do
    trace-analyze -o $job.out $job >&2
    cat $job.out/*.ndjson $job.out/ranks/0*.ndjson
    trace-read $job | trace-overlap --lanes --pass | comm-bw --total --pass | comm-matrix --total --pass | grep -v '"rank":[123]'
done
trace-read kineto | trace-replay --path --fix 1
