# shellcheck shell=bash
trace-synth -o before --ranks 2 --steps 4 --layers 2
trace-synth -o after --ranks 2 --steps 4 --layers 2 --seed 2 --fault slow_dispatch:1,slow_compute:all >&2
trace-analyze -o out --against before after >&2
cat out/differences.ndjson out/ranks/digest
trace-compare --dfg out/against out
