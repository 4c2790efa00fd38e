#!/usr/bin/env bats
# The `packed` record, in which trace-analyze stores the bulk of a summary.
load helpers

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

@test "a packed summary holds the records of a plain one, and gives the same tables" {
    for format in kineto ascend; do
        trace-synth -o $format --format $format --ranks 4 --tensor 2 --pipeline 2 --steps 3 --fault slow_compute:1 >truth
        trace-read $format >records
        trace-summarize --tables --timeline plain.timeline records >plain
        trace-summarize --tables --timeline packed.timeline --packed records >packed
        (($(wc -c <packed.timeline) * 2 < $(wc -c <plain.timeline)))
        trace-write --to ndjson packed | cmp - plain
        trace-write --to ndjson packed.timeline | cmp - plain.timeline

        trace-analyze -o $format.out $format
        type=comm_collective
        [[ $format == kineto ]] || type=comm_time
        trace-write --to ndjson --type $type plain | cmp - $format.out/$type.ndjson
        trace-write --to csv --type $type plain | cmp - $format.out/$type.csv
        same "$(pick finding . <$format.out/findings.ndjson | sed "s|$PWD/||g")" "$(trace-diagnose plain | pick finding .)"
    done
}

@test "the merge refuses a damaged pack by its file" {
    trace-synth -o job --ranks 2 >truth
    trace-analyze -o result job
    sed -i '/"of":"span"/s/,[0-9]*]}$/]}/' result/ranks/1.ndjson
    fails 1 "ranks/1.ndjson" trace-job -o result merge
    has "$(<err)" "do not fit its forms"
}

@test "a table gets a column that only a later rank has" {
    trace-synth -o job --ranks 2 >truth
    trace-analyze -o result job
    echo '{"type":"gap","rank":1,"extra":"a,b"}' >>result/ranks/1.ndjson
    trace-job -o result merge
    trace-write --to csv result/gap.ndjson | cmp - result/gap.csv
    has "$(tail -n 1 result/gap.csv)" ',"a,b"'
}
