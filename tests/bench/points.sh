#!/usr/bin/env bash
# A task's begin and end against two clock_gettime calls and against LTTng-UST, over 5 million tasks.
# shellcheck source=tests/bench/common.sh
. "$(dirname "$0")/common.sh"

compile() { "${CC:-cc}" -O2 -DTP_PROFILE -Iinclude -Itests/bench tests/bench/points.c "$BUILD/lib/libtracepipe-points.a" -pthread "$@"; }
middle() { for _ in 1 2 3 4 5; do "$@"; done | sort -n | sed -n 3p; }

heading "Profiling points"
compile -o "$work/points"
clock=$(middle "$work/points" clock)
recording=$(middle env TP_TRACE="$work/points.tp" "$work/points" points)
[[ $(trace-read --strict "$work/points.tp" | grep -c '"span"') == 5000000 ]]
row "Built in, not recording, against two clock_gettime" "$(middle "$work/points" points)" "$clock" ns
row "Recording, none lost, against two clock_gettime" "$recording" "$clock" ns

command -v lttng-sessiond >/dev/null || exit 0
compile -DWITH_LTTNG -llttng-ust -ldl -o "$work/points-lttng"
export LTTNG_HOME=$work
lttng-sessiond --no-kernel --quiet &
trap 'kill $! 2>/dev/null; wait; rm -rf "$work/lttng"' EXIT
for _ in {1..50}; do if lttng --no-sessiond create bench --output "$work/lttng" >/dev/null 2>&1; then break; else sleep 0.1; fi; done
{ lttng enable-channel -u --subbuf-size 4M --num-subbuf 8 big && lttng enable-event -u -c big 'bench:*' && lttng start; } >/dev/null
row "Recording, against LTTng-UST" "$recording" "$(middle "$work/points-lttng" lttng)" ns
lttng destroy bench >/dev/null
