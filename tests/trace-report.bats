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
    same "$(grep -c '"type":"span"' timeline) $(pick excerpt .left_out <timeline | awk '{print $NF}')" "6000 14000"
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
    grep -E '20 others, mean<td[^>]*>1.00<td[^>]*>1.00$' waits.html
}

@test "a step that is not counted is marked, is in no rank's mean, and is not the first one shown" {
    rank_step() { printf '{"type":"rank_step","rank":0,"step":%d,"wall":%d,"computing":%d,"exposed":0,"idle":0%s}\n' "$1" "$2" "$2" "${3-}"; }
    {
        span compute gemm 0 9000 '"step":1' && span compute gemm 9000 2000 '"step":2' && span compute gemm 11000 4000 '"step":3'
        span step step 0 9000 '"step":1' && span step step 9000 2000 '"step":2' && span step step 11000 4000 '"step":3'
        rank_step 1 9000 ',"counted":false' && rank_step 1 9000
        rank_step 2 2000 && rank_step 3 4000 && rank_step 3 4000 ',"counted":true'
    } | trace-report >page.html

    same "$(scene .firstStep <page.html)" 3
    sed -n '/<section id="time"/,/<.section>/{s/<[^>]*>/ /g;p}' page.html | tr -s ' ' >bars
    grep 'rank 0 3.00 µs' bars
    same "$(grep -o 'step [0-9] (not counted)' bars)" 'step 1 (not counted)'
}

@test "memory does not grow with the waits, path pieces and samples that the page does not show" {
    [[ -z ${SANITIZED-} ]] || skip 'the sanitizers hold memory of their own'
    records() {
        awk -v count="$1" 'BEGIN { for (i = 0; i < count; i++) {
            printf "{\"type\":\"comm_wait\",\"step\":%d,\"ts\":%d,\"wait\":%d,\"peer\":1}\n", (i == 5000), i, i % 700
            printf "{\"type\":\"path\",\"step\":%d,\"ts\":%d,\"dur\":1,\"kind\":\"comm\",\"name\":\"a\"}\n", (i == 5000), i
            printf "{\"type\":\"counter\",\"name\":\"memory allocated\",\"device\":0,\"ts\":%d,\"value\":%d}\n", i, i == 777 ? 9999 : i % 9 } }'
        span step step 4000 3000 '"step":1'
        span comm allreduce 5000 1000 '"step":1,"operation":"all_reduce","group_name":"all","group_size":2'
    }
    for count in 300000 800000; do
        records $count | /usr/bin/time -f %M -o kilobytes.$count trace-report >page.html
        same "$(scene '[.collectives[0] | .awaited, .members[3]] + [(.path | length) / 11]' <page.html)" '[1,100,1]'
        same "$(scene '.ranks[0].allocated | [.[range(1; length; 2)]] | max' <page.html)" 9999
    done
    (($(<kilobytes.800000) < $(<kilobytes.300000) + 2000))

    records 300000 >long.ndjson
    TMPDIR=$PWD/absent fails 1 'cannot make a temporary file' trace-report long.ndjson
}

@test "the sum of the other peers is not shown as an unknown peer" {
    printf '{"type":"rank_wait","rank":0,%s}\n' '"peer":1,"exposed":3e6' '"other_peers":5,"exposed":2e6' '"exposed":1e6' |
        trace-report | sed -n '/<section id="waits"/,/<.section>/{s/<[^>]*>/ /g;p}' | tr -s ' \n' ' ' >waits
    has "$(<waits)" 'total unknown others 1 rank 0 6.00 1.00 2.00 3.00'
}

@test "the outline of a stored timeline counts what it leaves out, and knows how busy the device is" {
    spans_in_a_row 1 1 5000 | trace-summarize --timeline timeline >/dev/null
    awk '/"type":"excerpt"/ && spans { exit } /"type":"span"/ { spans++ } 1' timeline >outline
    spans=$(grep -c '"type":"span"' outline)

    ((spans > 400 && spans <= 800))
    same "$(pick excerpt .left_out <outline)" $((5000 - spans))
    same "$(pick excerpt '.busy | add / length | round' <outline)" 50
    same "$(trace-report timeline | scene '.ranks[0] | [(.lanes[0].spans | length / 4), .steps[0].leftOut]')" '[5000,0]'
}

@test "the pieces of the path that sum up calls are marked as runs, which begin and end with a kernel" {
    trace-synth -o job --ranks 2 --steps 3 --layers 4 >/dev/null
    trace-analyze -o result job >/dev/null
    same "$(jq -s 'map(select(.calls > 1) | .run != null) | unique' -c result/path.ndjson)" '[true]'

    trace-read job | jq -r 'select(.kind == "compute") | "\(.rank) \(.ts)", "\(.rank) \(.ts + .dur)"' | sort -u >edges
    jq -rs 'map(select(.run)) | group_by([.step, .run])[] | select(any(.kind == "compute") and all(.kind != "copy"))
        | "\(.[0].rank) \(.[0].ts)", "\(.[0].rank) \(.[-1].ts + .[-1].dur)"' result/path.ndjson | sort -u >runs
    [[ -s runs ]]
    same "$(comm -23 runs edges)" ''
}

# targets: of the links of the page on standard input, the rank and the time
targets() {
    grep -oE 'data-rank="[0-9]+" data-ts="[0-9]+"' | grep -oE '[0-9]+' | paste -sd ' '
}

@test "a finding leads to the longest such call of a counted step, and in turns to the late rank's" {
    step() { printf '{"type":"rank_step","rank":%d,"step":%d,"computing":%d,"exposed":0,"idle":0,"counted":%s}\n' "$@"; }
    {
        for rank in 0 1; do
            span step step 0 1000 "\"rank\":$rank,\"step\":1,\"tid\":1"
            span step step 1000 1000 "\"rank\":$rank,\"step\":2,\"tid\":1"
            span compute gemm 900 100 "\"rank\":$rank,\"step\":1,\"tid\":7"
            span compute gemm 1900 100 "\"rank\":$rank,\"step\":2,\"tid\":7"
            step "$rank" 1 900 false
        done
        span python 'a.py(1): load' 10 800 '"rank":1,"step":1,"tid":1'
        span python 'a.py(1): load' 1010 300 '"rank":1,"step":2,"tid":1'
        span python 'a.py(1): load_more' 1400 400 '"rank":1,"step":2,"tid":1'
        span python 'a.py(1): load' 1020 500 '"rank":0,"step":2,"tid":1'
        step 0 2 100 true
        step 1 2 700 true
    } >records

    link() { trace-report records - <<<"{\"type\":\"finding\",\"cause\":\"slow_data\",\"share\":0.5,\"summary\":\"Slow.\",$1}" | targets; }
    same "$(link '"site":"a.py(1): load","rank":1')" '1 1010'
    same "$(link '"site":"a.py(1): load","rotating":true')" '1 1010'
    same "$(link '"site":"a.py(1): load"')" '0 1020'
    same "$(link '"site":"a.py(1): lo"' || true)" ''
}

@test "a step that is known only by its sums is drawn where its spans are" {
    span comm allreduce 5000000 1000 '"step":1,"tid":9' >records
    echo '{"type":"excerpt","step":1,"ts":0,"dur":9000}' >>records
    same "$(trace-report records | scene '.ranks[0] | [.offset, .steps[0].start, .steps[0].end]')" '["-5000000",0,1000]'
}
