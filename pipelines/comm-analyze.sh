#!/usr/bin/env bash
# comm-analyze: a stand-in for `msprof --analyze`. A profile's folder in; its communication results, in DIR/analyze, out.
# shellcheck source=pipelines/common.sh
. "$(dirname "$0")/common.sh"

command=comm-analyze operands_help='--output DIR'
summary='Write the communication results of msprof --analyze.'
example='comm-analyze --type db --output PROF_DIR'
option output o DIR "the profile's folder; the results go into DIR/analyze"
option collection-dir '' DIR 'the same; so is -dir'
option type '' 'text|db' 'text adds JSON files to the database (default: text)'
option rule r LIST 'communication, communication_matrix or both (default: both)'
option clear '' '' "then remove the profile's sqlite folders; also --clear=on"
option analyze '' on 'accepted, as msprof needs it'

# msprof's own spellings.
words=()
for word; do
    case $word in
    -dir | -dir=*) words+=("--output${word#-dir}") ;;
    --clear=on) words+=(--clear) ;;
    --clear=off) ;;
    *) words+=("$word") ;;
    esac
done
parse_options "${words[@]}"

declare dir
as_path dir "${opt[output]-${opt[collection-dir]-${operands[0]-}}}"
rules=,${opt[rule]-communication,communication_matrix},
[[ -n $dir ]] || misuse "name the profile's folder with --output"
[[ ${opt[type]-text} == @(text|db) ]] || misuse "--type takes text or db, not '${opt[type]}'"
[[ $rules == ,+(communication,|communication_matrix,) ]] || misuse "--rule takes communication and communication_matrix, not '${opt[rule]}'"
[[ ${opt[analyze]-on} == on ]] || misuse "--analyze takes on, not '${opt[analyze]}'"
[[ -d $dir ]] || die "$dir: no such folder"

# rule NAME FILTER
rule() { if [[ $rules == *,$1,* ]]; then "$2" --pass "${strict[@]}"; else cat; fi; }

hold "$dir/analyze" "$@"
trace-read --keep comm_task "${strict[@]}" -- "$dir" | rule communication comm-bw | rule communication_matrix comm-matrix |
    trace-write --to msprof-comm -o "$draft" || exit
[[ ${opt[type]-text} == text ]] || find "$draft" -name '*.json' -delete
[[ -n $(ls -A -- "$draft") ]] || exit 0
publish || exit

# Reached only when every result is in place.
if [[ -n ${opt[clear]-} ]]; then
    (cd -- "$dir" && find . -type d \( -path ./sqlite -o -path '*/device_*/sqlite' -o -path '*/host/sqlite' \) -prune -exec rm -r -- {} +)
fi
