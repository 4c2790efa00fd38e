# shellcheck shell=bash
# An inference server.
trace-synth -o job --server --ranks 2 --steps 40 --prefills 0.2 --fault slow_compute:1:0.3 >truth
trace-read job | trace-summarize | trace-diagnose --tables
