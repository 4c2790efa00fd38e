#!/usr/bin/env bats
# Makes the pages for firefox.test.mjs.
load ../helpers

# analyze NAME OPTION...: simulates NAME.job, and analyzes it into NAME
analyze() {
    trace-synth -o "$1.job" "${@:2}" >/dev/null
    trace-analyze -o "$1" "$1.job" >/dev/null
}

@test "the page works in Firefox" {
    analyze out --ranks 4 --layers 2 --fault slow_data:2:0.5
    analyze server --server --ranks 1 --layers 1 --steps 20
    analyze hang --ranks 4 --layers 1 --hang never_called:1
    node "$ROOT/tests/browser/firefox.test.mjs"
}
