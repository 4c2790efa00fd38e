# shellcheck shell=bash
trace-synth -o excerpted --ranks 1 --steps 2 --layers 2 >/dev/null
trace-read excerpted | trace-summarize --timeline excerpted.timeline >/dev/null
cat excerpted.timeline
