# shellcheck shell=bash disable=SC2154 # `steps` sets `at`, `own` and `step` for the function that it calls
# Jobs for the tests of the verdict.

# judged FILTER OPTION...: simulates a job, edits its records with the jq filter, and leaves the verdict
judged() {
    rm -rf job
    trace-synth -o job "${@:2}" >/dev/null
    trace-read job | jq -c "$1" | trace-summarize | trace-diagnose >verdict
}

# steps COUNT LENGTH FUNCTION [ARGUMENT]...: calls the function for each step, with `at` and `own` set
steps() {
    local step at own
    for ((step = 0; step < $1; step++)); do
        at=$((step * $2)) own="\"rank\":${RANK:-0},\"step\":$step"
        span step "ProfilerStep#$step" $at "$2" "$own,\"tid\":1"
        "${@:3}"
    done
}

# kernel LAUNCH START LENGTH [FIELDS]: in microseconds from the step's start
kernel() {
    span runtime launch $((at + $1 * 1000)) 5000 "$own,\"tid\":1"
    span compute k $((at + $2 * 1000)) $(($3 * 1000)) "$own,\"tid\":7,\"launch\":$((at + $1 * 1000))${4:+,$4}"
}
