#!/usr/bin/env bats
# What was written against release 0.1.0, or stored with it, still works. fixtures/release-1/write.bash made the files.
load helpers

OLD=$FIXTURES/release-1

# accepts COMMAND OPTION [VALUE]: with each word of a choice, and with 1 for any other value
accepts() {
    local value values=(1)
    [[ ${3-} != *[a-z]* ]] || IFS='|' read -ra values <<<"$3"
    for value in "${values[@]}"; do
        "$1" "$2" ${3:+"$value"} --help </dev/null >/dev/null || { echo "refused: $1 $2 $value" && return 1; }
    done
}

# still_gives OLD_RESULTS: each of them is among the records on standard input, which may have more fields
still_gives() {
    local lost
    lost=$(jq -sc --slurpfile old <(zcat "$1") '
        (group_by(.type) | INDEX(.[0].type)) as $new
        | $old[] | with_entries(select(.value != null))
        | select(. as $wanted | any($new[.type][]?; . + $wanted == .) | not)') || return
    same "$(head -n 3 <<<"$lost")" ''
}

@test "every command takes every option, short and long, and every choice" {
    while read -r command words; do
        read -ra option <<<"${words#-?, }"
        accepts "$command" "${option[@]}"
        [[ $words != -?,* ]] || accepts "$command" "${words%%,*}" "${option[@]:1}"
    done <"$OLD/options"
}

# A list of choices may give way to any string, and an integer to any number.
@test "every type has every field, with every kind of value" {
    lost=$(jq -nr --slurpfile old "$OLD/fields" '
        INDEX(inputs; .title) as $new
        | $old | add | to_entries[] | .key as $type | .value | to_entries[]
        | ($new[$type].properties[.key] | [.enum // .type] | flatten) as $now
        | ([.value] | flatten - [null] - $now) as $lost
        | select($lost | any(IN("integer", "number", "boolean", "array", "object", "null") or ($now | index("string") | not)))
        | select($lost != ["integer"] or ($now | index("number") | not))
        | "\($type).\(.key) \($lost)"' "$ROOT"/schemas/*.json)
    same "$lost" ''
}

@test "old records of each type fit the schemas, and pass through every filter" {
    zcat "$OLD/types.ndjson.gz" >types
    same "$("$ROOT/tests/validate" <types)" "$(jq -rs 'add | keys | join(" ")' "$OLD/fields")"

    grep -v '"type":"mark"' types >records
    filters=$(sed -n 's/ --pass$//p' "$OLD/options")
    has "$filters" trace-overlap
    for filter in $filters; do
        "$filter" --pass records >out
        run -1 grep -vxFf out records
    done

    for format in table csv ndjson summary sqlite chrome folded dot svg; do
        trace-write --to "$format" types >out
        [[ -s out ]]
    done
    has "$(trace-report types)" '</html>'
}

@test "old timelines give the old results" {
    for job in kineto ascend; do
        for filter in trace-overlap trace-launch trace-stats comm-bw comm-matrix comm-wait; do
            "$filter" "$OLD/$job.ndjson.gz"
        done >results
        still_gives "$OLD/$job.results.ndjson.gz" <results
    done
}

@test "old marks give the old step tables" {
    trace-sort "$OLD/marks.ndjson.gz" | trace-reorder | trace-iter --pass | trace-getnext --pass | still_gives "$OLD/marks.results.ndjson.gz"
}

@test "old timelines and old summaries lead to the planted fault" {
    for case in 'kineto [2,"slow_compute"]' 'ascend [1,"slow_data"]'; do
        job=${case% *}
        trace-summarize "$OLD/$job.ndjson.gz" >fresh
        for summary in fresh "$OLD/$job".{summary,tables}.ndjson.gz; do
            same "$(trace-diagnose "$summary" | pick finding '[.rank, .cause]')" "${case#* }"
        done
    done
    same "$(trace-diagnose "$OLD/partial.summary.ndjson.gz" | pick finding '[.rank, .cause]')" '[3,"late_peer"]'
}

@test "an old Chrome export opens whole" {
    trace-read --strict "$OLD/step.json.gz" | sort | cmp - <(zcat "$OLD/step.ndjson.gz" | sort)
}

@test "a query written against an old SQLite export gives the same rows" {
    zcat "$OLD/overlap.db.gz" >old.db
    trace-overlap "$OLD/kineto.ndjson.gz" | trace-write --to sqlite -o new.db
    for table in source overlap; do
        columns=$(sqlite3 old.db "select group_concat(name) from pragma_table_info('$table')")
        same "$(sqlite3 new.db "select $columns from $table")" "$(sqlite3 old.db "select * from $table")"
    done
}

@test "an old recording gives the old records" {
    trace-read --strict "$FIXTURES/points-1.tp" | still_gives "$OLD/points.ndjson.gz"
}

@test "every macro is there, with profiling on and off" {
    for switch in -DTP_PROFILE -UTP_PROFILE; do
        c++ -x c++ -E -dM "$switch" "-I$ROOT/include" "$ROOT/include/tracepipe/points.h" | sed 's/^#define //; s/[( ].*//' >defined
        run -1 grep -vxFf defined "$OLD/macros"
    done
}

@test "the Makefile has every target, and honours its variables" {
    make -s -C "$ROOT" help | cut -d ' ' -f 1 >targets
    run -1 grep -vxFf targets "$OLD/targets"

    make -n -C "$ROOT" install BUILD="$PWD/b" CC=my-cc CPPFLAGS=-DMY CFLAGS=-Omy LDFLAGS=-Lmy LDLIBS=-lmy ISAL=no PREFIX=/my DESTDIR=/staged >commands
    grep -q "^my-cc .* -DMY -Omy .* -o $PWD/b/obj/cmd/trace-read.o" commands
    grep -q "^my-cc -Omy -Lmy .*-o $PWD/b/bin/trace-read .* -lmy" commands
    grep -q "/staged/my'/bin" commands
    run -1 grep -e -lisal commands
}

@test "the Make include takes PROFILES, OUT, TRACE_ANALYZE and TRACE_ANALYZE_FLAGS" {
    trace-synth -o job --ranks 4 --steps 3 --layers 2 --fault slow_data:1
    printf '#!/bin/sh\necho "$*" >>"%s/calls"\nexec trace-analyze "$@"\n' "$PWD" >wrapper
    chmod +x wrapper
    printf 'PROFILES = job\nOUT = made\nTRACE_ANALYZE = ./wrapper\nTRACE_ANALYZE_FLAGS = --salvage\ninclude tracepipe.mk\n' >Makefile

    make -s -I "$ROOT/pipelines" made/findings.ndjson made/overlap.csv made/report.html
    same "$(pick finding '[.rank, .cause]' <made/findings.ndjson)" '[1,"slow_data"]'
    has "$(<calls)" --salvage
}
