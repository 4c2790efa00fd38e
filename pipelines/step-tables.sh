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
option salvage '' '' 'accept files that are cut short'
parse_options "$@"

[[ -n ${opt[output]-} ]] || misuse 'name the folder for the tables with -o'
((${#operands[@]})) || misuse 'name the PROF folder, or a file of marks'
declare out
as_path out "${opt[output]}"
begin_draft "$out"

trace-read --keep mark "${strict[@]}" ${opt[tick-mhz]:+--tick-mhz "${opt[tick-mhz]}"} ${opt[new-marks]:+--new-marks} \
    ${opt[salvage]:+--salvage} -- "${operands[@]}" |
    trace-sort -u | trace-reorder "${strict[@]}" | trace-iter --pass "${strict[@]}" | trace-getnext --pass "${strict[@]}" |
    trace-write --to msprof-steps -o "$draft" || exit

# msprof keeps the marks themselves in a step_trace.db too, and such a file must not be replaced.
for table in "$draft"/{,*/}device_*/step_trace.{db,csv}; do
    old=$out/${table#"$draft/"}
    [[ ! -f $old || $(trace-read --list -- "$old" 2>/dev/null) != *'"format":"marks'* ]] || die "$old holds marks; choose another folder with -o"
done
publish_draft "$out"
