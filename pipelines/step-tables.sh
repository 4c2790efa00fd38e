#!/usr/bin/env bash
# step-tables: the step marks of a PROF folder in; msprof's step_trace.db, trace.db and step_trace.csv for each device out.
# shellcheck source=pipelines/common.sh
. "$(dirname "$0")/common.sh"

command=step-tables operands_help='-o OUT PROF_DIR...'
summary="Write msprof's step tables for each device of a profile."
example='step-tables -o tables PROF_DIR'
option output o OUT 'write OUT/device_N/ for each device'
option tick-mhz '' MHZ 'the tick rate, where the profile does not give it'
option new-marks '' '' 'read raw slices in the layout of the newest chips'
option encoding '' NAME 'the encoding of text with no byte-order mark (default: UTF-8)'
option salvage '' '' 'accept files that are cut short'
parse_options "$@"

[[ -n ${opt[output]-} ]] || misuse 'name the folder for the tables with -o'
((${#operands[@]})) || misuse 'name the PROF folder, or a file of marks'

declare out
as_path out "${opt[output]}"
reading=()
pass_on reading tick-mhz new-marks encoding salvage strict

hold "$out" "$@"
trace-read --keep mark "${reading[@]}" -- "${operands[@]}" |
    trace-sort -u | trace-reorder "${strict[@]}" | trace-iter --pass "${strict[@]}" | trace-getnext --pass "${strict[@]}" |
    trace-write --to msprof-steps -o "$draft" || exit
publish
