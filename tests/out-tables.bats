#!/usr/bin/env bats
# The tables in the folder of trace-analyze.
load helpers

# tables_of FOLDER
tables_of() { basename -s .csv "$1"/*.csv; }

# One of each kind of input, which between them fill every table.
jobs_of_each_kind() {
    trace-synth -o kineto --ranks 4 --tensor 2 --steps 4 --layers 2 --fault slow_compute:1 >truth
    trace-synth -o ascend --format ascend --ranks 4 --steps 3 --layers 2 --fault slow_compute:3 --only 0,1 >truth
    trace-synth -o server --server --ranks 2 --steps 20 --prefills 0.2 >truth
    mkdir memory marks
    cp "$FIXTURES/resources/kineto.json" memory
    marks 0@1 20000@2 20001@3 10000@4 10001@5 1@6 60000@7 60001@8 >marks/marks.ndjson
}

@test "the pipes in the man page make every table, the verdict and the report" {
    jobs_of_each_kind
    literal_blocks "$ROOT/man/trace-analyze.1" TABLES

    for job in kineto ascend server memory marks; do
        trace-analyze -o $job.out $job >$job.verdict
        for type in $(tables_of $job.out); do
            export PROFILES=$PWD/$job TYPE=$type
            # shellcheck source=/dev/null
            [[ -e $job.done ]] || { source block01 && touch $job.done; }
            # shellcheck source=/dev/null
            source block02
            cmp "$type.csv" "$job.out/$type.csv"
            cmp "$type.ndjson" "$job.out/$type.ndjson"
        done

        # shellcheck source=/dev/null
        source block03 >verdict
        head -n -2 $job.verdict | cmp - verdict
        cmp report.html $job.out/report.html
    done
}

@test "every job gets the same tables, each with a header, and no row is without its table" {
    jobs_of_each_kind
    trace-synth -o one-step --ranks 1 --steps 1 --layers 1 >truth
    for job in kineto ascend server memory marks one-step; do
        trace-analyze -o $job.out $job
        same "$(ls $job.out)" "$(ls kineto.out)"
        same "$(find $job.out -name '*.csv' -empty)" ''
        trace-diagnose --tables $job.out/ranks/*.ndjson | jq -r .type >>types
    done

    same "$(sort -u types)" "$(tables_of kineto.out | sort)"
    same "$(<one-step.out/tier.csv)" "$(jq -r '.properties | del(.type) | keys_unsorted | join(",")' "$ROOT/schemas/tier.json")"
    [[ ! -s one-step.out/tier.ndjson ]]
}

@test "the man page names every table" {
    trace-synth -o job --ranks 1 --steps 1 --layers 1 >truth
    trace-analyze -o result job
    same "$(sed -n '/^\.Sh TABLES/,/^\.Sh OPTIONS/s/^\.It Sy //p' "$ROOT/man/trace-analyze.1" | tr -s ' ,' '\n' | sort)" "$(tables_of result | sort)"
}

@test "a table gets a column that only a later rank has" {
    trace-synth -o job --ranks 2 >truth
    trace-analyze -o result job
    echo '{"type":"gap","rank":1,"extra":"a,b"}' >>result/ranks/1.ndjson
    trace-job -o result merge
    trace-write --to csv result/gap.ndjson | cmp - result/gap.csv
    has "$(tail -n 1 result/gap.csv)" ',"a,b"'
}
