#!/usr/bin/env bats
# Stored results: the summaries in OUT/ranks, and the folders that earlier versions left. release.bats has their other files.
load helpers

# The folders kineto, where rank 2 computes slowly, and ascend, where rank 1 waits for data. See write.bash there.
extract_fd7acbe() { tar -xzf "$FIXTURES/release-2/out.tar.gz"; }
# The folder trace-analyze, which has no manifest. Rank 1 of 2 computes slowly.
extract_5f35892() { tar -xzf "$FIXTURES/results-0.1.0.tar.gz"; }

analyzed() {
    trace-synth -o job --ranks 4 --steps 24 --layers 8 --fault slow_compute:2 >truth
    trace-analyze -o result job >verdict
}

# pack FORMS ROWS
pack() { printf '{"type":"packed","rank":0,"of":"span","forms":[%s],"rows":[%s]}\n' "$1" "$2"; }
KERNEL='{"type":"span","kind":"compute","name":"a {} b","ts":{"hole":0},"dur":{"hole":1}}'

@test "a filter reads the records in place of their pack" {
    pack "$KERNEL"', {"type":"note","step":{"hole":0},"evidence":{"a":{}}}' '0,5,2, 1,null, 0, 9 ,1e3' >pack.ndjson
    same "$(trace-write --to ndjson pack.ndjson | jq -c .)" '{"type":"span","kind":"compute","name":"a {} b","ts":5,"dur":2}
{"type":"note","step":null,"evidence":{"a":{}}}
{"type":"span","kind":"compute","name":"a {} b","ts":9,"dur":1000}'
    same "$(trace-overlap pack.ndjson | pick overlap .computing)" 1002
    same "$(jq -cS . pack.ndjson | trace-overlap | pick overlap .computing)" 1002
}

@test "a record of the user's that is called packed stays as it is" {
    same "$(echo '{"type":"packed","rows":3}' | trace-sort)" '{"type":"packed","rows":3}'
}

@test "rows that do not fit their forms are refused with their line" {
    for rows in 0,5 1,5,2 -1,5,2 0,5,2,0 '"a",5,2'; do
        { span compute k 1 1 && pack "$KERNEL" "$rows"; } >pack.ndjson
        fails 1 "pack.ndjson:2: the rows of a packed record do not fit" trace-overlap pack.ndjson
    done
    pack "${KERNEL/1/2}" 0,5,2 >pack.ndjson
    fails 1 "do not fit" trace-overlap pack.ndjson
    pack "$KERNEL" 0,5,2,0,9,-1 >pack.ndjson
    fails 1 "pack.ndjson:1: the field dur is -1" trace-overlap pack.ndjson
}

@test "every record that fd7acbe packed is read as fd7acbe read it" {
    extract_fd7acbe
    for job in kineto ascend; do
        grep -q '^{"type":"packed"' $job/ranks/0.ndjson
        same "$(trace-write --to ndjson $job/ranks/*.ndjson $job/ranks/*.timeline | cksum)" "$(<$job.cksum)"
    done
}

@test "the summaries of fd7acbe give its findings, and their graphs its replay" {
    extract_fd7acbe
    for job in kineto ascend; do
        same "$(trace-diagnose --strict $job/ranks/*.ndjson | pick finding '[.rank, .cause]')" "$(pick finding '[.rank, .cause]' <$job/findings.ndjson)"
        same "$(trace-replay --strict $job/ranks/*.ndjson | pick replay '[.step, .replayed]')" "$(pick replay '[.step, .replayed]' <$job.replay)"
    done
}

@test "a folder of fd7acbe is a baseline, by its digest and by its summaries" {
    extract_fd7acbe
    trace-synth -o job --ranks 4 --steps 4 --layers 2 >truth
    before=$(pick job .wall <kineto/job.ndjson)

    for gone in nothing digest; do
        rm -f kineto/ranks/$gone
        trace-analyze --strict -o $gone --against kineto job
        same "$(pick comparison "[.change, .comparable, .basis, (.before / $before * 100 | round)]" <$gone/differences.ndjson)" '["faster",true,"path",100]'
    done
}

@test "a folder of fd7acbe merges again, with its timelines" {
    extract_fd7acbe
    cp kineto/comm_collective.csv before.csv
    has "$(trace-analyze --strict -o kineto --step merge)" 'Rank 2'
    has "$(<kineto/report.html)" '<section id="timeline">'
    cmp before.csv kineto/comm_collective.csv
}

@test "a folder of fd7acbe is written into again, and keeps nothing stale" {
    extract_fd7acbe
    trace-synth -o job --ranks 3 --steps 3 --layers 1 >truth
    trace-analyze -o fresh job
    for folder in kineto ascend; do
        trace-analyze -o $folder job
        diff -r fresh $folder
    done
}

@test "a folder of 5f35892 is read, as summaries and as a baseline" {
    extract_5f35892
    same "$(trace-diagnose trace-analyze/ranks/*.ndjson | pick finding '[.rank, .cause]')" '[1,"slow_compute"]'
    has "$(trace-report trace-analyze/ranks/*.{ndjson,timeline})" '<section id="timeline">'

    analyzed
    trace-analyze -o result --against trace-analyze job
    same "$(pick comparison '[.ranks_before, .ranks_after]' <result/differences.ndjson)" '[2,4]'
}

@test "a summary is plain, and names the gzip file with its bulky records" {
    analyzed
    same "$(tail -n 1 result/ranks/2.ndjson | pick bulk '[.rank, .bulk_file]')" '[2,"2.bulk.ndjson.gz"]'
    same "$(pick span . <result/ranks/2.ndjson)" ''
    same "$(zcat result/ranks/2.bulk.ndjson.gz | pick span .ts)" "$(trace-read job | pick span 'select(.rank == 2 and .kind == "comm").ts')"
}

@test "a small summary holds its bulky records, and is not made again" {
    analyzed
    rm -r job && trace-synth -o job --ranks 4 --steps 3 --layers 1 >truth
    trace-analyze -o result job >verdict
    same "$(cd result/ranks && echo 2.*)" '2.job 2.ndjson 2.timeline'
    same "$(pick span .ts <result/ranks/2.ndjson)" "$(trace-read job | pick span 'select(.rank == 2 and .kind == "comm").ts')"

    trace-job -o result plan job
    same "$(trace-job -o result pending)" ''
}

@test "a command reads the bulky records once, whether or not their file is named" {
    analyzed
    { grep -hv '^{"type":"bulk"' result/ranks/*.ndjson && zcat result/ranks/*.gz; } | sort >all
    trace-write --to ndjson result/ranks/*.ndjson | sort | cmp - all
    trace-write --to ndjson result/ranks/*.ndjson* | sort | cmp - all
    trace-write --to ndjson result/ranks/*.ndjson ./result/ranks/*.gz | sort | cmp - all
    (cd result/ranks && trace-write --to ndjson ./*.gz [0-3].ndjson) | sort | cmp - all
    trace-read result/ranks/*.ndjson | sort | cmp - all
}

@test "a summary without its bulky records says what is missing" {
    analyzed
    cp result/ranks/1.ndjson .
    fails 1 'the rest of this summary is in 1.bulk.ndjson.gz: No such file' trace-diagnose 1.ndjson

    cp result/ranks/1.bulk.ndjson.gz .
    fails 1 'cannot be found from a pipe' trace-diagnose <1.ndjson
    warns 'skipped a bad record' trace-write --skip-bad <1.ndjson

    truncate -s -20 1.bulk.ndjson.gz
    fails 1 '1.bulk.ndjson.gz is damaged' trace-diagnose 1.ndjson
    cp result/ranks/0.bulk.ndjson.gz 1.bulk.ndjson.gz
    fails 1 'belongs to another summary' trace-diagnose 1.ndjson
}

@test "the merge names the file and line of a bad record, whichever thread takes it" {
    analyzed
    mv result/ranks/1.ndjson good
    local bad line
    for bad in '{"type":"gap","dur":}' '{"type":"gap","rank":1,"dur":"long"}' '{"type":"span","rank":1,"kind":"comm"}' \
        '{"type":"rank_kernel",' 'text'; do
        # Among the summary's own records, and after those of its bulk file.
        for line in 3 $(($(wc -l <good) + 1)); do
            { head -n $((line - 1)) good && echo "$bad" && tail -n +"$line" good; } >result/ranks/1.ndjson
            fails 1 "result/ranks/1.ndjson:$line: " trace-job -o result -j 1 merge
            fails 1 "result/ranks/1.ndjson:$line: " trace-job -o result -j 4 merge
        done
    done
}

@test "a bulk record leads neither out of its folder nor to another one" {
    echo '{"type":"bulk","bulk_file":"../x"}' >up.ndjson
    fails 1 'up.ndjson:1: a bulk record must' trace-write up.ndjson
    echo '{"type":"bulk","bulk_file":"loop"}' | tee loop >first.ndjson
    fails 1 'loop:1: a bulk record must' trace-write first.ndjson
}

@test "a rank whose bulky records are gone is read again" {
    analyzed
    mv result/ranks/1.bulk.ndjson.gz .
    trace-analyze -o result job | cmp - verdict
    cmp 1.bulk.ndjson.gz result/ranks/1.bulk.ndjson.gz
}

@test "gzip gives back what went in, and reports a full disk" { "$BUILD/unit/gzip"; }

@test "a stored summary, which holds no opportunities, gives no all-clear" {
    extract_fd7acbe
    trace-diagnose kineto/ranks/0.ndjson >verdict
    same "$(pick note 'select(.cause == "no_classes") | .limits_verdict' <verdict)" true
}
