#!/usr/bin/env bash
# rank-analyze: an event log, a table or a benchmark's export in; its tiers on the terminal, and in a folder the tiers, a
# box plot and the directly-follows graph, out.
# shellcheck source=pipelines/common.sh
. "$(dirname "$0")/common.sh"

command=rank-analyze operands_help='-o OUT FILE...'
summary='Go from an event log or timings to tiers, a box plot and a graph.'
example="rank-analyze -o out --activity-pattern '([a-z]+)_[0-9]' log.csv"
option output o OUT 'write the results into the folder OUT'
option encoding '' NAME 'the encoding of text with no byte-order mark (default: UTF-8)'
passed_on=('by:FIELD,...' by-pattern:REGEX value:FIELD 'case:FIELD,...' higher-is-better: method:METHOD 'quantiles:LOW,HIGH'
    drop-outliers: keep-failed: 'only:A,B,...' within:FACTOR stability: top:K activity:FIELD activity-pattern:REGEX)
for entry in "${passed_on[@]}"; do option "${entry%:*}" '' "${entry#*:}" 'as in rank-partial'; done
parse_options "$@"

[[ -n ${opt[output]-} ]] || misuse 'name the folder for the results with -o'
((${#operands[@]})) || [[ ! -t 0 ]] || misuse 'name an event log or a table, or pipe one in'

declare out
as_path out "${opt[output]}"
reading=()
pass_on reading encoding strict

hold "$out" "$@"
trace-read "${reading[@]}" -- "${operands[@]}" >"$draft/records" || exit

# In an event log with no variant column, the case "quick_12" is run 12 of the variant "quick".
first=$(grep -m 1 -v '^{"type":"source"' "$draft/records")
if [[ $first == '{"type":"event"'* && $first != *'"variant":'* && -z ${opt[by]-} ]]; then
    opt[by]='case' pattern='^(.*)[-_ #][0-9]+$'
    opt[by-pattern]=${opt[by-pattern]-$pattern}
fi

ranking=()
pass_on ranking "${passed_on[@]%:*}" strict
[[ $first != '{"type":"event"'* && -z ${opt[case]-} ]] || ranking+=(--dfg)
rank-partial "${ranking[@]}" "$draft/records" >"$draft/ranking.ndjson" || exit
rm -- "$draft/records"
grep -q '^{"type":"tier"' "$draft/ranking.ndjson" || exit 0

trace-write --to csv --type tier -o "$draft/tiers.csv" "$draft/ranking.ndjson" || exit
trace-write --to svg -o "$draft/tiers.svg" "$draft/ranking.ndjson" || exit
trace-report -o "$draft/report.html" "$draft/ranking.ndjson" || exit
if grep -q '^{"type":"dfg_node"' "$draft/ranking.ndjson"; then
    trace-write --to dot -o "$draft/graph.dot" "$draft/ranking.ndjson" || exit
    if command -v dot >/dev/null; then
        dot -Tsvg <"$draft/graph.dot" >"$draft/graph.svg" || exit 1
    else
        say 'no graph.svg, because Graphviz is not installed'
    fi
fi

# names_on SIDE    The activities that only that side has.
names_on() {
    grep "^{\"type\":\"dfg_node\".*,\"side\":\"$1\"," "$out/ranking.ndjson" | trace-write --fields name 2>/dev/null | sed '1d; s/^/  /'
}

written=$(publish --prune .) || exit
grep -v '^{"type":"dfg_' "$out/ranking.ndjson" | trace-write || exit
for side in fast slow; do
    names=$(names_on "$side")
    [[ -z $names ]] || tell '\nOnly on the %s side:\n%s\n' "$side" "$names"
done
tell '\n%s\n' "$written"
