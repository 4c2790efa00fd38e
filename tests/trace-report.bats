#!/usr/bin/env bats
# What can be seen of the page without a browser. tests/browser has the rest.
load helpers
load browser/spans

# scene EXPRESSION: of the timeline's data in the page on standard input
scene() {
    sed -n 's/.*<script id="scene" type="application.json">\(.*\)<\/script>/\1/p' | jq -c "$1"
}

@test "the page stays under 10 MB, however many spans and long names there are" {
    spans_in_a_row 2 1 12000 300 | trace-report >page.html
    (($(wc -c <page.html) < 10000000))
    same "$(scene '[.ranks[] | (.lanes[0].spans | length / 4) + .steps[0].leftOut]' <page.html)" '[12000,12000]'
}

@test "a stored timeline holds the longest spans, and counts the rest" {
    spans_in_a_row 1 1 20000 | trace-summarize --timeline timeline >/dev/null
    same "$(grep -c '"type":"span"' timeline) $(pick excerpt .left_out <timeline)" "6000 14000"
    same "$(jq -s 'map(select(.type == "span" and .dur >= 704)) | length' timeline)" "$(spans_in_a_row 1 1 20000 | jq -s 'map(select(.dur >= 704)) | length')"
}

@test "--rank and --step choose what the timeline holds" {
    trace-synth -o job --ranks 4 --steps 3 --layers 1 >/dev/null
    trace-read job >records
    step=$(jq -s 'map(.step) | max' records)
    same "$(trace-report --rank 1,3 --step "$step" records | scene '[.ranks[] | [.number, .steps[].number]] | sort')" "[[1,$step],[3,$step]]"

    warns 'none of the ranks chosen' trace-report --rank 9 records
    warns 'none of the steps chosen' trace-report --step 999 records
    fails 2 'neither a number nor a range' trace-report --rank x records
}

@test "with no finding, the page says what the verdict says" {
    trace-report >page.html <<'END'
{"type":"note","cause":"missing_ranks","summary":"Half are missing.","limits_verdict":true}
{"type":"job","ranks":2,"steps":3,"wall":1000,"headline":"No fault was found in what was read."}
END
    has "$(<page.html)" '<div class="finding unsure"><h3>No fault was found in what was read.'
}

@test "findings stand in the order of their fixes" {
    trace-report >page.html <<'END'
{"type":"finding","cause":"slow_data","share":0.5,"summary":"Costly.","fix":2,"gain":5}
{"type":"finding","cause":"slow_compute","rank":1,"share":0.1,"summary":"First.","fix":1,"gain":1}
END
    same "$(grep -oE 'Costly\.|First\.' page.html | paste -sd ' ')" 'First. Costly.'
}

@test "the mean of the ranks that are not shown counts those that never wait" {
    for rank in {0..39}; do
        printf '{"type":"rank_step","rank":%d,"step":1,"computing":1}\n' "$rank"
        ((rank > 24)) || printf '{"type":"rank_wait","rank":%d,"peer":39,"exposed":%d}\n' "$rank" $((rank < 20 ? 9000000 : 4000000))
    done | trace-report | sed -n '/<section id="waits"/,$p' >waits.html
    grep -E '20 others, mean<td[^>]*>1.00$' waits.html
}
