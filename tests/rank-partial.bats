#!/usr/bin/env bats
# rank-partial, what feeds it, and what draws it.
load helpers

# values VARIANT VALUE...
values() {
    local name=$1 value
    shift
    for value; do jq -nc --arg name "$name" "{variant: \$name, value: $value}"; done
}

three() { values slow 7 8 9 10 && values b,2 2 3 4 5 && values a 1 2 3 40; }

@test "tiers, best first, with what a box plot needs" {
    same "$(three | rank-partial --drop-outliers | pick tier '[.variant, .tier, .n, .q_low, .median, .q_high]')" \
        '["a",0,3,1.5,2,2.5] ["b,2",1,4,2.75,3.5,4.25] ["slow",2,4,7.75,8.5,9.25]'
    same "$(three | rank-partial --method min | pick tier '[.tier, .max, .whisker_high]')" '[0,40,3] [0,5,5] [0,10,10]'
    same "$(three | rank-partial --higher-is-better --quantiles 40,60 | pick tier .variant)" '"slow" "b,2" "a"'
}

@test "short lists, also with commas in a name" {
    same "$(three | rank-partial --only b,2,slow | pick tier .variant)" '"b,2" "slow"'
    same "$(three | rank-partial --within 2.5 | pick tier .variant)" '"b,2" "slow"'
    same "$(three | rank-partial --within 1.4 --higher-is-better | pick tier .variant)" '"slow" "a"'
}

@test "--stability gives mean tiers, and names the closest ranking" {
    { values a 0 10 20 30 40 && values b 13 23 33 43 53; } | rank-partial --stability >out
    same "$(pick tier .mean_tier <out)" '0 0.5'
    same "$(pick stability '[.quantiles, .tiers, .distance, .closest]' <out)" '["25,75",1,0.25,true] ["30,70",1,0.25,false] ["35,65",2,0.25,false] ["40,60",2,0.25,false]'
}

@test "what is wrong is named" {
    three >in
    fails 1 'standard input:1: the field value is "soon"' rank-partial < <(values a '"soon"')
    fails 2 "'(a' is no extended regular expression" rank-partial --by-pattern '(a' in
    fails 2 "not '75,25'" rank-partial --quantiles 75,25 in
    fails 1 "no variant is called 'c'" rank-partial --only a,c in
    warns "no field 'time'" rank-partial --value time in
    warns "does not match --by-pattern (8 times)" rank-partial --by-pattern '^(s)' in
}

@test "one variant, one value each and equal values work, and too few values are called so" {
    warns "too few to tell noise" rank-partial <(values a 1 && values b 1 && values c 2)
    same "$(pick tier .tier <out)" '0 0 1'
    values a 5 5 5 5 | rank-partial --strict >one
    has "$(trace-write one)" "█"
    trace-write --to svg one | /usr/bin/python3 -c 'import sys, xml.dom.minidom as x; x.parse(sys.stdin)'
}

@test "events make runs, and their graph shows what one side alone does" {
    trace-read "$FIXTURES/log.csv" | rank-partial --by case --by-pattern '(.*)_' --dfg --activity-pattern '^([a-z]+)' >out
    same "$(pick tier '[.variant, .tier, .median, .unit]' <out)" '["quick",0,2250000000,"ns"] ["plain",1,5500000000,"ns"]'
    same "$(pick dfg_node '[.name, .count, .side, .starts, .ends, .slow_time]' <out)" '["copy",2,"slow",0,2,9000000000] ["fuse",2,"fast",0,2,0] ["load",4,"both",4,0,2000000000]'
    same "$(pick dfg_edge '[.from, .to, .side]' <out)" '["load","copy","slow"] ["load","fuse","fast"]'
    same "$(trace-read "$FIXTURES/log.csv" | rank-partial --by case --top 1 | pick dfg_node 'select(.side == "fast") | .name')" '"fuse_a"'
}

@test "spans make runs with --case" {
    { span op a 0 5 '"step":1' && span op b 7 3 '"step":1' && span op a 0 4 '"step":1,"rank":1'; } >in
    same "$(rank-partial --by rank --case rank,step in | pick tier '[.variant, .median]')" '["1",4] ["0",10]'
}

@test "rank-analyze: from a log to tiers, a box plot and a graph" {
    has "$(rank-analyze -o result --activity-pattern '^([a-z]+)' "$FIXTURES/log.csv")" $'Only on the fast side:\n  fuse'
    has "$(grep 'label="fuse' result/graph.dot)" green
    has "$(grep 'label="copy' result/graph.dot)" dashed
    has "$(<result/graph.svg)$(<result/tiers.svg)" "Tier 1"
}

@test "names stay text in DOT and SVG" {
    name=$'"]; x [label="&amp; \\N </text><script>\n\x01'
    jq -nc --arg name "$name" '{type: "dfg_node", name: $name, side: "both"}, {type: "dfg_edge", from: $name, to: "node"}' | trace-write --to dot | dot -Tsvg >graph.svg
    same "$(grep -c 'class="node"' graph.svg)" 2
    has "$(<graph.svg)" '&amp;amp; \N &lt;/text&gt;'
    values "$name" 1 | rank-partial | trace-write --to svg | /usr/bin/python3 -c 'import sys, xml.dom.minidom as x; assert not x.parse(sys.stdin).getElementsByTagName("script")'
}

@test "with no slow side, nothing is marked as fast only" {
    trace-read "$FIXTURES/log.csv" >in
    warns "nothing to compare" rank-partial --by case --top 9 in
    same "$(jq -r '.side // empty' out | sort -u)" both
    warns "only one variant" rank-partial --by rank --dfg in
    same "$(jq -r '.side // empty' out | sort -u)" both
}

@test "--by takes several fields, and a missing one is named beside those that are there" {
    printf '{"a":"%s","b":"%s","value":%s}\n' x 1 1 x 2 2 x,1 2 3 x 1,2 4 >in
    same "$(rank-partial --by a,b in | jq -r .variant | paste -sd ' ')" 'x,1 x,2 "x,1",2 x,"1,2"'
    same "$(rank-partial --by a,b --only x,2 in | pick tier .median)" 2
    same "$(echo '{"a,b":"whole","value":1}' | rank-partial --by a,b | pick tier .variant)" '"whole"'
    warns "no field 'c'; --by names the field that holds the variant, among: a, b, value" rank-partial --by a,c in
}

@test "a failed run does not win" {
    echo '{"results": [{"command": "good", "times": [5, 6], "exit_codes": [0, 0]},
        {"command": "bad", "times": [1, 1, 9], "exit_codes": [1, null, 0]}]}' | trace-read >in
    warns "left out a failed run of 'bad'" rank-partial in
    same "$(pick tier '[.variant, .n]' <out)" '["good",2] ["bad",1]'
    same "$(rank-partial --keep-failed in | pick tier '[.variant, .n]')" '["bad",3] ["good",2]'
    same "$(printf 'Variant,Value,Exit Code,Failed\na,1,139,\nb,1,0,TRUE\nc,2,0,3\n' | trace-read | rank-partial | pick tier .variant)" '"c"'
}
