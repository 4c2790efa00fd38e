#!/usr/bin/env bats
load helpers

# user_make PROFILES OUT [ARGUMENT]...
user_make() {
    printf 'PROFILES = %s\nOUT = %s\ninclude %s\n' "$1" "$2" "${ROOT// /\\ }/pipelines/tracepipe.mk" >Makefile
    [[ ! -f more.mk ]] || echo 'include more.mk' >>Makefile
    env -u MAKEFLAGS -u MAKELEVEL make -s -j2 "${@:3}"
}

changed() { find "$1" -newer stamp -name '*.ndjson' -printf '%f\n' | sort | paste -sd ' '; }

@test "Make gives trace-analyze's results, and then redoes only what changed" {
    trace-synth -o job --ranks 4 --fault slow_compute:2
    trace-analyze -o direct job >/dev/null
    user_make job made >/dev/null
    diff -r direct made

    touch stamp
    user_make job made >said
    same "$(<said)$(changed made)" ''

    touch -d yesterday "$(trace-read --list --null job | tr '\0' '\n' | sed -n 6p)"
    rm made/ranks/3.ndjson
    user_make job made >said
    has "$(<said)" 'Report:'
    same "$(changed made/ranks)" '1.ndjson 3.ndjson'
}

@test "Make takes paths with spaces, quotes and dashes" {
    trace-synth -o "./-it's a job" --ranks 2
    user_make "-it's a job" '-the "out"' >/dev/null
    [[ -s './-the "out"/report.html' ]]
}

@test "a user's rule can depend on a table" {
    trace-synth -o job --ranks 2 --steps 3
    printf 'lines: made/overlap.csv ; wc -l <$< >$@\n' >more.mk
    user_make job made lines >/dev/null
    same "$(<lines)" "$(wc -l <made/overlap.csv)"
}

@test "Make fails for a cut profile until it is fixed, and for none at all" {
    trace-synth -o job --ranks 4
    file=$(find job -name '*.json' | sort | tail -1)
    cp "$file" whole && truncate -s 20000 "$file"
    fails 2 'could not read all of rank 3' user_make job made
    fails 2 'could not read all of rank 3' user_make job made
    cp whole "$file"
    user_make job made >/dev/null
    fails 2 'set PROFILES' user_make '' made
    fails 2 nowhere user_make nowhere other
}

@test "Make hands on its -j and the user's flags, and leaves a user's files alone" {
    trace-synth -o job --ranks 2
    user_make job made TRACE_ANALYZE=echo TRACE_ANALYZE_FLAGS=--salvage >said
    same "$(<said)" '-o made --if-changed -j2 --salvage -- job'

    mkdir made && echo mine >made/report.html
    fails 2 'made/report.html: would be replaced' user_make job made
    same "$(ls -A made) $(<made/report.html)" 'report.html mine'
}

@test "Make serves several jobs, and holds each against its baseline" {
    trace-synth -o fast --ranks 2
    trace-synth -o slow --ranks 2 --seed 2 --scale gemm_tn=1.5
    cat >Makefile <<END
OUT = results
TRACEPIPE_JOBS = later first free
first_PROFILES = fast
later_PROFILES = slow
later_AGAINST = results/first
free_PROFILES = slow
free_OUT = elsewhere
free_FLAGS = --title Mine
include ${ROOT// /\\ }/pipelines/tracepipe.mk
top: results/later/differences.ndjson ; sed -n 2p $< >\$@
END
    unset MAKEFLAGS MAKELEVEL
    make -s top >/dev/null
    same "$(pick difference .name <top)" '"gemm_tn"'
    [[ ! -e elsewhere ]]

    make -s -j2 >/dev/null
    has "$(<elsewhere/report.html)" '<title>Mine'
    same "$(make -s)" ''
    fails 2 'slower than in the earlier run' make -s FAIL_ABOVE=5%
    make -s FAIL_ABOVE=5% later_FAIL_ABOVE=50%
    fails 2 'first_FAIL_ABOVE needs first_AGAINST' make -s first_FAIL_ABOVE=5%
    fails 2 'slower than in the earlier run' user_make slow made AGAINST=results/first FAIL_ABOVE=5%
}

@test "make -n changes nothing" {
    trace-synth -o job --ranks 2
    user_make job made -n >/dev/null
    [[ ! -e made ]]
}

@test "a reader that has left costs no output, and is no failure" {
    trace-synth -o job --ranks 2
    printf 'variant,value\na,1\na,2\nb,5\nb,6\n' >times.csv
    exec {gone}> >(:)
    wait $!
    user_make job made >&"$gone"
    rank-analyze -o ranked times.csv >&"$gone"
    [[ -s made/report.html && -s ranked/tiers.svg && -s ranked/report.html ]]
}
