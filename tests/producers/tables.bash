# shellcheck shell=bash
trace-read "$FIXTURES/log.csv" | rank-partial --by case --dfg --stability

trace-synth -o job --ranks 2 --steps 3 --layers 2 >/dev/null
trace-read job >earlier
trace-stats earlier
trace-stats --against earlier earlier
