#!/usr/bin/env bats
# The numbers in the report's charts are those of the tables beside it.
# shellcheck disable=SC2016 # the variables in single quotes are jq's
load helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    trace-synth -o many.job --ranks 64 --layers 1 --steps 5 --tensor 2 --stalls 1 \
        --fault slow_compute:0-27:0.6,slow_compute:60:3 >/dev/null
    trace-analyze -o many many.job >/dev/null
    export MANY=$PWD/many
}

# section ID: that section of the page on the input.
section() {
    sed -n "/<section id=\"$1\"/,/<\/section>/p"
}

# rows: each table row on the input as a list; a cell is its exact value, a number or a text.
rows() {
    jq -Rc 'select(test("<tr")) | [splits("<t[dh](?=[ >])")][1:] | map(
        (capture("^[^>]*data-value=\"(?<v>[^\"]*)").v // (sub("^[^>]*>"; "") | gsub("<[^>]*>|▶ "; ""))) | tonumber? // .)'
}

# holds FILTER TABLE...: the filter is true of the rows on the input, with the records of the tables as $records.
holds() {
    jq -se --slurpfile records <(cat /dev/null "${@:2}") \
        'def near($ns): (if . == "" then 0 else . end) - $ns / 1e6 | fabs <= 0.006 + 0.005 * $ns / 1e6; '"$1"
}

# waits_agree PAGE TABLE: every cell of the map is the sum, or for several rows the mean, of the records that it stands for.
waits_agree() {
    section waits <"$1" | rows | holds '
        .[0] as $head | .[1:] as $rows | [$rows[][0] | ltrimstr("rank ") | tonumber?] as $shown |
        def column: if .other_peers then "others" elif .peer == null then "unknown" elif .peer | IN($head[]) then .peer else "others" end;
        ($records | all(column | IN($head[]))) and ($rows | all(. as $row |
            ($row[0] | capture("(?<n>[0-9]+)").n | tonumber) as $n | ($row[0] | test("others")) as $is_rest |
            [$records[] | select(if $is_rest then .rank | IN($shown[]) | not else .rank == $n end)] as $own |
            range(1; $head | length) as $i | $row[$i] |
            near(([$own[] | select($head[$i] == "total" or column == $head[$i]).exposed] | add // 0) / if $is_rest then $n else 1 end)))' "$2"
}

@test "on 64 ranks, the waits are those of the table, and add up to each rank's waiting" {
    waits_agree "$MANY/report.html" "$MANY/rank_wait.ndjson"
    section waits <"$MANY/report.html" | rows | holds '
        (.[0][3:5] | sort) == [60, 61] and
        ([.[] | . as $row | $records[] | select("rank \(.rank)" == $row[0]) | .waiting as $time | $row[1] | near($time)] |
         length > 29 and all)' "$MANY/rank_summary.ndjson"
}

@test "waits for unknown peers and for ranks with no column are kept, and are no rank's in the picture" {
    jq -nc 'range(64) as $rank | {type: "rank_wait", $rank} |
        . + {exposed: 9e9}, . + {other_peers: 3, exposed: 5e6}, . + (range(1; 9) | {peer: (($rank + .) % 64), exposed: (($rank + .) * 1e6)})' >waits.ndjson
    trace-report -o page.html waits.ndjson
    waits_agree page.html waits.ndjson

    # The picture has one cell for each wait for a known rank, in that rank's column.
    same "$(section waits <page.html | grep -oE 'M[0-9]+ [0-9]+\.5h1' | sed -E 's/M([0-9]+) ([0-9]+).*/\2 \1/' | sort)" \
        "$(jq -r 'select(.peer) | "\(.rank) \(.peer)"' waits.ndjson | sort)"
}

@test "every named rank and the healthy peer are in every chart of ranks" {
    jq -r 'select(.named) | "▶ rank \(.rank)"' "$MANY/rank_summary.ndjson" | sort >named
    (($(wc -l <named) > 20))

    for id in time heat waits tiers; do
        section $id <"$MANY/report.html" >chart
        same "$(grep -oE '▶ rank [0-9]+' chart | sort -u)" "$(<named)"
        grep -E ">rank $(jq .peer_rank "$MANY/job.ndjson")(<|$)" chart
    done
}

@test "a named rank stays in the map of stages, and a slow link in that of links, however cold they are" {
    jq -nc '(range(900) | {type: "rank_summary", rank: ., stage: (. / 30 | floor), named: (. == 899), computing: (1000 - .)}),
        (range(40) | {type: "comm_link", rank: ., src_rank: ., dst_rank: (. + 1), transit_size: (. + 1), transit_time: 1}),
        {type: "finding", cause: "slow_link", summary: "Slow.", src_rank: 37, dst_rank: 38}' | trace-report -o page.html
    section stages <page.html | grep '▶ rank 899'
    section links <page.html | rows | holds '(.[0] | index(38)) as $column | any(.[0] == "rank 37" and .[$column] == 38)'
}

@test "the ranks by step are the table's rows, and the others their mean" {
    section heat <"$MANY/report.html" | rows | holds '
        .[0] as $head | .[1:] | map(.[0]) as $shown | length > 30 and all(. as $row | range(1; 6) as $i | $row[$i] | near(
            [$records[] | select(.step == $head[$i]) | "rank \(.rank)" as $name |
             select(if $row[0] | test("others") then $name | IN($shown[]) | not else $name == $row[0] end) | .computing + .idle] |
            add / length))' "$MANY/rank_step.ndjson"
}

@test "a step that is not counted is marked in the heat map, and does not set its colours" {
    printf '{"type":"rank_step","rank":0,"step":%d,"computing":%d,"counted":%s}\n' 1 900000000 false 2 1000000 true 3 2000000 true |
        trace-report | section heat >chart
    same "$(rows <chart | paste -sd ' ')" '["step","1*",2,3] ["rank 0",900,1,2]'
    same "$(grep -oE 'heat:[0-9.]+' chart | paste -sd ' ')" 'heat:0.06 heat:0.70'
}

@test "the kernels and the communication are the rows of their tables" {
    section kernels <"$MANY/report.html" | rows | holds '
        ($records | map(select(.by == "kernel"))) as $kernels |
        length > 5 and .[1:] == ($kernels | map([.name, .class, .dur, .share, .calls, .call, .max_dur, .max_rank])) and
        ($records | map(select(.by == "class")) | all(.name as $class | .dur - ([$kernels[] | select(.class == $class).dur] | add) | fabs < 10)) and
        $kernels[0].max_rank == 60' "$MANY/kernel_time.ndjson"
    section kernels <"$MANY/report.html" | grep 'gemm_.*var(--class-gemm)'
    section path <"$MANY/report.html" | grep 'gemm_.*var(--class-gemm)'

    section groups <"$MANY/report.html" | rows | holds '
        length > 30 and (.[1:] | map(.[0:9]) | sort) ==
        ($records | map([.operation, (.group_name | tonumber), .group_size, .size, .calls, .exposed, .dur, .transfer, .waiting]) | sort)' "$MANY/comm_group.ndjson"
}

@test "kernels count only within the counted steps" {
    {
        span step step 0 90000000 '"step":1' && span compute tuning 0 80000000 '"step":1,"tid":7' && span compute gemm 80000000 10000000 '"step":1,"tid":7'
        for step in {2..7}; do
            start=$((90000000 + (step - 2) * 2000000))
            span step step $start 2000000 "\"step\":$step" && span compute gemm $start 2000000 "\"step\":$step,\"tid\":7"
        done
    } >spans.ndjson
    trace-analyze -o out spans.ndjson >/dev/null
    same "$(section kernels <out/report.html | rows | tail -n +2)" '["gemm","gemm",2000000,1,1,2000000]'
}

# operator OP PRECISION DUR TFLOPS PEAK [RANK]: an `efficiency` record, far on the side of computing.
operator() {
    jq -nc --arg op "$1" --arg precision "$2" "{type: \"efficiency\", rank: ${6:-0}, \$op, \$precision, dur: $3, tflops: $4,
        peak_tflops: $5, of_peak: ($4 / $5), peak_gbps: 3000, flops: 1e12, bytes: 1e9}"
}

@test "each precision has its colour and its labelled roof, and a dot leads to its own" {
    { operator attention bf16 9e6 60 600 && operator mm fp32 5e6 30 60; } | trace-report | section efficiency >chart
    same "$(grep -oE '>[a-z0-9 ]+ (peak: [0-9]+ TFLOP/s|[0-9]+%)<' chart | paste -sd '')" \
        '>bf16 peak: 600 TFLOP/s<>fp32 peak: 60 TFLOP/s<>attention bf16 10%<>mm fp32 50%<'

    height() { grep -oP "$1\K[0-9.]+" chart; }
    same "$(height 'dot bf16" cx="[0-9.]+" cy="')" "$(height 'roof fp32" d="M[0-9.]+ ')"
    same "$(height 'stem bf16" d="M[0-9. ]+V')" "$(height 'roof bf16" d="M[0-9.]+ ')"
}

@test "an operator that the verdict names is drawn however small it is, or is listed if its work is not known" {
    {
        operator filler bf16 1e9 300 600 | jq -c 'range(300) as $i | .op += "\($i)"'
        operator small bf16 1000 6 600
        cat <<'END'
{"type":"efficiency","op":"softmax","dur":900,"bytes":1e6,"gbps":600,"of_peak":0.2,"peak_gbps":3000}
{"type":"efficiency","op":"gelu","site":"a.py(1): f","dur":800,"bytes":1e7,"gbps":900,"of_peak":0.3,"peak_gbps":3000}
{"type":"efficiency","op":"Conv2D","kernel":"aclnnConvolution_Conv2D","dur":700}
{"type":"finding","cause":"slow_compute","summary":"Slow.","op":"softmax"}
{"type":"opportunity","cause":"slow_kernel","summary":"Rank 2: small runs at 6 TFLOP/s."}
{"type":"opportunity","cause":"unfused_kernels","summary":"Chains.","site":"a.py(1): f"}
{"type":"opportunity","cause":"full_precision","summary":"In fp32.","op":"aclnnConvolution"}
END
    } | trace-report | section efficiency >chart
    same "$(grep -oE '>▶ [^<]*' chart | paste -sd '')" '>▶ small 1%>▶ softmax 20%>▶ gelu 30%'
    grep 'not drawn.*: Conv2D\.' chart
}

@test "an operator of many ranks is one dot and one row: that of the rank on which it takes longest" {
    { operator mm bf16 1e6 300 600 0 && operator mm bf16 3e6 100 600 1 && operator mm bf16 2e6 150 600 2; } |
        trace-report | section efficiency >chart
    same "$(grep -oP '<circle.*: \K[^<]*' chart)" '100 TFLOP/s, 3.00 ms in all on rank 1'
    same "$(rows <chart | tail -n +2 | jq -c '[.[0, 1, -1]]')" '["mm",3000000,1]'
}

@test "the peak of memory is marked on the curve, and every live row has a name" {
    {
        printf '{"type":"counter","name":"memory allocated","device":0,"ts":%s,"value":%s}\n' 0 2e9 5000 3e9 8000 2e9
        echo '{"type":"memory_peak","rank":0,"device":0,"allocated":3e9,"ts":5000,"op":"aten::mul"}'
        printf '{"type":"memory_live","rank":0,"device":0,%s}\n' '"bytes":2e9,"before_recording":true' '"bytes":6e8,"op":"aten::mul"' '"bytes":4e8'
    } | trace-report | section memory >chart

    grep '>peak: 3.00 GB, in aten::mul<' chart
    has "$(grep 'curve compute' chart)" "$(sed -nE 's/.*class="peak" cx="([0-9.]+)" cy="([0-9.]+)".*/H\1V\2/p' chart | grep .)"
    same "$(rows <chart | sed -n 2,4p | paste -sd ' ')" \
        '["(allocated before the recording began)",2000000000] ["aten::mul",600000000] ["(outside any operator)",400000000]'
}

@test "the comparison gives each difference's line and class" {
    trace-report <<'END' | section comparison | rows >table
{"type":"comparison","before":1,"after":3,"change":"slower","summary":"Slower."}
{"type":"difference","summary":"gemm_nt","delta":2,"site":"model.py(3): forward","class":"gemm"}
END
    same "$(tail -1 table)" '["gemm_nt",2,"model.py(3): forward","gemm"]'
}

@test "a named rank whose activities are not known is not drawn as if it did nothing" {
    trace-synth -o job --ranks 4 --layers 1 --fault slow_compute:2:1 >/dev/null
    trace-read job | trace-summarize >summaries
    page() { jq -c "select(.type != \"rank_activity\" or $1)" summaries | trace-diagnose --details | trace-report; }

    has "$(page true | section follows)" 'rank 2: '
    same "$(page '.rank != 2' | section follows)" ''
    same "$(page '.rank == 2' | section follows)" ''
}
