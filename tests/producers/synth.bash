# shellcheck shell=bash
trace-synth -o timed --ranks 4 --pipeline 2 --steps 2 --layers 2 --times --fault heavy_stage:1,garbage_collection:rotating
