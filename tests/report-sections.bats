#!/usr/bin/env bats
# The page's sections on opportunities, serving and hangs say what the terminal and the records say.
# tests/browser/results.bats checks where their pictures put things.
load helpers

# analyze OPTION...: simulates a job, and analyzes it into out. The terminal's text goes to printed, on one line.
analyze() {
    rm -rf job out
    trace-synth -o job "$@" >/dev/null
    trace-analyze -o out job | tr -s ' \n' ' ' >printed
}

# section ID: of the page on standard input
section() {
    sed -n "/<section id=\"$1\">/,/<\/section>/p"
}

# The words of each line, without its tags.
words() {
    sed 's/<[^>]*>/ /g; s/&lt;/</g; s/&#39;/'\''/g; s/  */ /g; s/ ,/,/g; s/^ //; s/ $//'
}

waterfall() {
    section opportunities | sed -n '/class="waterfall"/,/^<\/div>/p' | grep 'class="bar"' | words
}

# The rows of a hang's picture, each after a dot for every row that it hangs on.
tree() {
    section hang | awk '/class="set/ { print substr("....................", 1, depth - 1) $0 }
        { depth += gsub(/<ul>/, "") - gsub(/<\/ul>/, "") }' | words
}

# finding TYPE CAUSE FIX GAIN [MORE_FIELDS]
finding() {
    printf '{"type":"%s","cause":"%s","summary":"s","fix":%s,"gain":%s%s}\n' "$1" "$2" "$3" "$4" "${5:+,$5}"
}

# waits RANK FOR OPERATION [GROUP]
waits() {
    printf '{"type":"hang_wait","rank":%s,"waits_for":%s,"operation":"%s","group_name":"%s"}\n' "$1" "$2" "$3" "${4:-g}"
}

culprit() {
    printf '{"type":"finding","cause":"hang","rank":%s,"how":"%s","summary":"s"}\n' "$1" "$2"
}

# hang_summary WORLD_SIZE [MISSING_RANKS]
hang_summary() {
    printf '{"type":"hang_summary","ranks":1,"world_size":%s,"missing_ranks":"%s","hangs":true,"headline":"h"}\n' "$1" "${2:-}"
}

@test "the waterfall counts a shared fix once, and tells gains, bounds and estimates apart" {
    {
        finding opportunity unfused_kernels 3 5e6 '"lost":8e6'
        finding finding slow_compute 1 2e7 '"rank":4'
        finding finding low_frequency 1 2e7 '"rank":5'
        finding finding slow_dispatch 2 3e7 '"gain_is_bound":true'
        finding finding unexplained_idle null null
        finding opportunity slow_kernel 4 1e5 '"lost":1e5'
        finding opportunity ai_cpu 5 0 '"lost":2e3'
        echo '{"type":"job","ranks":8,"steps":5,"wall":1e8,"after_fixes":5e7,"after_tuning":4.49e7}'
    } | trace-report >page.html

    same "$(waterfall <page.html)" "A step today 100 ms
Fix 1: slow_compute, low_frequency, 2 ranks 20.0 ms, or 20%
Fix 2: slow_dispatch up to 30.0 ms, or 30%
After the findings' fixes at best 50.0 ms
Fix 3: unfused_kernels about 5.00 ms, or 5% (alone 8.00 ms)
Fix 4: slow_kernel about 100 µs, or <1%
Fix 5: ai_cpu nothing (alone 2.00 µs)
After all fixes at best 44.9 ms"
    has "$(section opportunities <page.html | words)" 'since no gain is known: unexplained_idle'
    same "$(grep -c 'class="waterfall"' page.html)" 1
}

@test "a long plan's last fixes share a row" {
    for fix in {1..30}; do finding finding slow_compute "$fix" 1e6; done >records
    echo '{"type":"job","ranks":8,"steps":5,"wall":1e8,"after_fixes":7e7}' >>records
    same "$(trace-report records | waterfall | tail -n 2)" $'Fixes 12 to 30 19.0 ms, or 19%\nAfter all fixes 70.0 ms'
}

@test "the waterfall has the terminal's gains and outcome, for training and for a server" {
    for options in '--fault slow_compute:1:1,slow_data:2:3' '--server --steps 40 --fault slow_compute:1:1'; do
        # shellcheck disable=SC2086 # a list of words
        analyze --ranks 4 --layers 2 $options
        waterfall <out/report.html >rows

        grep -oP 'Gain: \K[^%]*%' printed | sed 's/ a step//' >gains
        [ -s gains ]
        while read -r gain; do has "$(<rows)" " $gain"; done <gains

        outcome=$(grep -oP 'a step would take \K.*? in place of [0-9.]+ \w+' printed)
        has "$(grep ^After rows)" "fixes ${outcome% in place*}"
        same "$(head -n 1 rows)" "A step today ${outcome#* in place of }"
    done
}

@test "the classes, the phases and the MFU are the terminal's" {
    analyze --ranks 2 --layers 2 --autograd-thread
    for by in class phase; do
        shown=$(sed -n "/class=\"by-$by\"/,/^<\/div>/p" out/report.html | grep 'class="bar"' | words)
        same "$(wc -l <<<"$shown")" "$(grep -c "\"by\":\"$by\"" out/kernel_time.ndjson)"
        has "$(<printed)" "by $by: $(awk '$NF != "<1%" { printf "%s%s %s", (n++ ? ", " : ""), $1, $NF }' <<<"$shown") "
    done

    trace-analyze -o out "$FIXTURES/resources/kineto.json" | tr -s ' \n' ' ' >printed
    mfu=$(grep 'id="mfu"' out/report.html | words)
    [[ $mfu == 'MFU: '[0-9]* ]]
    has "$(<printed)" "- $mfu "
}

@test "an MFU that is not known for every rank has no gauge" {
    trace-report >page.html <<'END'
{"type":"kernel_time","by":"class","name":"gemm","dur":100,"share":1}
{"type":"utilization","rank":0,"dur":100,"no_flops":20,"tflops":50,"of_peak":0.5}
{"type":"utilization","rank":1,"dur":100,"no_flops":20,"tflops":30}
END
    same "$(grep 'id="mfu"' page.html)" '<p id="mfu">MFU: not known without the peak (40 TFLOP/s); 20% of kernel time has no FLOP count</p>'
}

@test "a server's chart has a dot for each row of the terminal's table, and the terminal's conclusions" {
    analyze --server --ranks 1 --layers 1 --steps 60 --prefills 0.3 --batch 8
    section serving <out/report.html >shown
    sed -n 's/.*<title>[a-z]*, [0-9.]* \([a-z]*\)s: median \(.*\), p99 \(.*\), in \([0-9]*\) step.*/\1s? \4 \2 \3 /p' shown >dots

    same "$(wc -l <dots)" "$(wc -l <out/serving.ndjson)"
    while read -r dot; do grep -qE "$dot" printed; done <dots

    grep '^<li>' shown | words >conclusions
    has "$(<conclusions)" 'Prefills hold up'
    while read -r sentence; do has "$(<printed)" "- $sentence"; done <conclusions
}

@test "steps of an unknown batch are in the table, and not in the chart" {
    echo '{"type":"serving","phase":"decode","steps":3,"median":5e6,"total":15e6}' | trace-report | section serving >shown
    has "$(<shown)" 'only in the table'
    same "$(grep -c '<svg' shown)" 0
}

@test "a hang is drawn back to its culprits, with the missing dumps" {
    {
        culprit 5 never_called
        culprit 9 no_dump
        waits 1 5 all_reduce
        waits 3 5 all_reduce
        waits 4 5 send
        waits 0 1 recv a
        waits 2 3 recv b
        waits 8 9 barrier
        waits 7 10 barrier
        hang_summary 16 '9-10, 12'
    } | trace-report >page.html

    same "$(tree <page.html)" "rank 5 to blame: never made the call
. ranks 1, 3 wait for rank 5 in all_reduce of group g
.. ranks 0, 2 wait for ranks 1, 3 in calls of recv
. rank 4 waits for rank 5 in send of group g
rank 9 to blame: left no dump
. rank 8 waits for rank 9 in barrier of group g
ranks 10, 12 left no dump, which alone is no reason for blame
. rank 7 waits for rank 10 in barrier of group g"
    same "$(grep -c 'class="set[a-z ]* no-dump"' page.html)" 2
    grep -q 'The other 5 ranks are not blocked' page.html
}

@test "waits that end at no culprit blame nobody" {
    {
        waits 0 1 send
        waits 1 2 recv
        waits 2 1 all_reduce
        waits 3 null barrier
        waits 4 5 barrier
        hang_summary 6
    } | trace-report >page.html

    same "$(tree <page.html)" "rank 3 waits for no known rank in barrier of group g
rank 5 waited for, but the dumps give no reason for blame
. rank 4 waits for rank 5 in barrier of group g
ranks 1-2 in calls that wait for each other, in a cycle
. rank 0 waits for rank 1 in send of group g"
}

@test "a chain of 16,384 ranks takes three rows, and one of unlike calls stays short" {
    chain() {
        culprit 0 device_stopped
        awk -v kinds="$1" 'BEGIN { for (rank = 1; rank < 16384; rank++)
            printf "{\"type\":\"hang_wait\",\"rank\":%d,\"waits_for\":%d,\"operation\":\"op%d\",\"seq\":%d}\n", rank, rank - 1, rank % kinds, rank }'
        hang_summary 16384
    }

    same "$(chain 1 | trace-report | tree | tail -n +2)" ". rank 1 waits for rank 0 in op0 #1
.. 16382 ranks wait for rank 1, or in a chain for each other, in calls of op0 ranks 2-16383"
    same "$(chain 5000 | trace-report | tree | tail -n +14)" '. 16371 ranks in further calls ranks 13-16383'
}

@test "every rank of a simulated hang is in one row, or counted as not blocked" {
    for faults in never_called:5 device_stopped:70 no_dump:8-15 other_call:3 network:9; do
        analyze --ranks 128 --tensor 4 --pipeline 8 --layers 1 --steps 2 --hang "$faults"
        tree <out/report.html >rows
        (($(wc -l <rows) <= 30))

        drawn=$(grep -oP '^\.* ?\K([0-9]+ ranks|ranks? [-0-9, ]+)' rows | tr , '\n' | sed 's/^ranks* //' |
            awk -F- '/ranks/ { n += $1; next } { n += NF > 1 ? $2 - $1 + 1 : 1 } END { print n }')
        same "$drawn" "$(jq -s 'map(.rank | values) | unique | length' out/hang_wait.ndjson out/finding.ndjson)"

        others=$(sed 's/The one other/The other 1/' out/report.html | grep -oP 'The other \K[0-9]+' || echo 0)
        same "$((drawn + others))" 128
    done
}

@test "the summary of a hang lists the missing dumps" {
    trace-synth -o job --ranks 8 --layers 1 --hang never_called:1 --only 0-3,6 >/dev/null
    same "$(trace-read job | comm-hang | pick hang_summary .missing_ranks)" '"4-5, 7"'
}

@test "records that contradict each other still give a picture" {
    {
        culprit 1 never_called
        waits 1 2 send
        waits 2 2 send
        waits 3 null recv
        waits 3 4 send
        waits 4 3 recv
        waits 9000000000000000 -7 send
        hang_summary 2 '3, 0-99999999999'
        hang_summary -1 nonsense
    } | trace-report >page.html
    has "$(tree <page.html)" 'rank 1 to blame'
    (($(wc -c <page.html) < 1000000))
}

@test "every time in an opportunity's evidence is shown with its unit" {
    grep -rhoP 'assume_time\(p, "\K\w+' "$ROOT/lib/advice" | sort -u >names
    [ -s names ]
    finding opportunity slow_kernel 1 1e6 "\"evidence\":$(jq -Rnc '[{(inputs): 25e5}] | add' names)" | trace-report >page.html
    same "$(grep -o '<b>2.50 ms</b></span>' page.html | wc -l)" "$(wc -l <names)"
}

@test "opportunities that gain next to nothing are folded away" {
    {
        echo '{"type":"job","ranks":1,"steps":5,"wall":1000000}'
        finding opportunity full_precision 1 400000 '"share":0.4,"lost":400000'
        finding opportunity slow_kernel 2 10 '"share":0.00001,"lost":10'
    } | trace-report | section verdict >cards

    sed '/<details>/,$d' cards | grep -q full_precision
    sed -n '/<details>/,/<\/details>/p' cards >folded
    grep -q '1 opportunity with a small or unknown gain' folded
    grep -q slow_kernel folded
    run -1 grep full_precision folded
}

@test "a long path in a table keeps its file and function" {
    site=/opt/a/very/long/path/to/the/projects/of/this/user/and/further/down/models/decoder.py
    printf '{"type":"gap","rank":0,"step":1,"ts":0,"dur":5,"frame":"%s(12): attend"}\n' "$site" | trace-report >page
    grep -qF '>…/models/decoder.py(12): attend' page
}

@test "where no rank is named, the timeline opens on the one that is late in its step" {
    analyze --ranks 8 --layers 2 --steps 8 --fault garbage_collection:rotating:0.5
    step=$(grep -o '"firstStep":[0-9]*' out/report.html | cut -d: -f2)
    late=$(jq -s --argjson step "$step" 'map(select(.step == $step)) | max_by(.idle).rank' out/rank_step.ndjson)
    grep -q "\"firstRanks\":\[$late," out/report.html
}
