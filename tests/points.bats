#!/usr/bin/env bats
load helpers

STRICT=(-Wall -Wextra -Wshadow -Werror)

# build COMPILER SOURCE [FLAG]...: as a user would, into ./program
build() {
    local flags language=(-std=c11 -D_DEFAULT_SOURCE)
    [[ $1 != *++ ]] || language=(-x c++ -std=c++17)
    read -ra flags < <(PKG_CONFIG_PATH=$BUILD/lib/pkgconfig pkg-config --cflags --libs tracepipe-points)
    "$1" -O2 "${STRICT[@]}" "${language[@]}" "$ROOT/tests/points/$2.c" -x none "${@:3}" "${flags[@]}" -o program
}

compilers() { type -P gcc g++ clang clang++; }
spans() { jq -sc 'map(select(.type == "span") | "\(.category) \(.name)") | sort'; }
WANTED='["alloc Pool alloc","alloc Pool alloc","event FromHelper","frame Request","free Pool free","realloc Pool realloc","task Work","task outer::Scope","wait Spin","wait Spin"]'

@test "off: the same machine code as without the marks, nothing to link, nothing evaluated" {
    sed -E 's/TP_(TASK|SYNC_WAIT)\([A-Za-z]*\)//; s/TP_[A-Z_]+\(.*\);/(void)0;/; /points.h/d' "$ROOT/tests/points/all.c" >plain.c
    for compiler in $(compilers); do
        for level in -O0 -O2; do
            "$compiler" $level -w -std="$([[ $compiler == *++ ]] && echo c++17 || echo c11)" -I "$ROOT/include" -c "$ROOT/tests/points/all.c" plain.c
            cmp <(objdump -dr all.o | tail -n +4) <(objdump -dr plain.o | tail -n +4)
        done
        "$compiler" all.o -o program -pthread
        same "$(./program)" "1 0"
    done
}

@test "every point, with each compiler" {
    for compiler in $(compilers); do
        build "$compiler" all -DTP_PROFILE
        same "$(./program && TP_TRACE=run.tp ./program)" $'1 1\n1 1'
        trace-read --strict run.tp >out
        same "$(grep -v 'Block\|Thrown' out | spans)" "$WANTED"
        [[ $compiler != *++ ]] || same "$(grep 'Block\|Thrown' out | spans)" '["task Block","wait Thrown"]'
        same "$(pick counter .value <out) $(pick leak '[.pool, .count, .size]' <out)" '5 -2 100 200 100 130 30 ["Pool",1,30]'
        same "$(pick span 'select(.category == "event").lane' <out)" '"a helper with a long name"'
    done
}

@test "a released recording opens whole" {
    same "$(trace-read --strict "$FIXTURES/points-1.tp" | spans)" "$WANTED"
}

@test "the times are the wall clock's" {
    cc -O2 -DTP_PROFILE -I "$ROOT/include" "$ROOT/examples/decoder.c" "$BUILD/lib/libtracepipe-points.a" -pthread -o decoder
    before=$(date +%s%N)
    trace-record -o run.tp ./decoder
    after=$(date +%s%N)
    trace-read --epoch "$before" run.tp | jq -se --argjson length $((after - before)) 'map(select(.name == "WriteLog")) | length == 120 and all(.ts > 0 and .dur >= 900000 and .ts + .dur < $length)'
}

@test "fork: each process has its own events once, in one file or in one each" {
    build gcc faults -DTP_PROFILE
    TP_TRACE=run.tp ./program fork
    same "$(trace-read --strict run.tp | jq -sc 'map(select(.type == "span")) | group_by(.pid) | map(length) | sort')" '[3,4]'
    TP_TRACE=each.%p ./program fork
    same "$(trace-read each.* | jq -sc 'map(select(.type == "span")) | group_by(.rank) | map(length) | sort')" '[3,4]'
}

@test "threads that end, and threads that outlive main, under ThreadSanitizer" {
    gcc -std=c11 -D_GNU_SOURCE -O1 -g -fsanitize=thread -DTP_PROFILE -I "$ROOT/include" -I "$ROOT/lib" "$ROOT"/tests/points/faults.c "$ROOT"/lib/points/*.c -pthread -o program
    export TSAN_OPTIONS='halt_on_error=1 atexit_sleep_ms=0'
    TP_TRACE=run.tp setarch -R ./program threads
    trace-read --strict run.tp >out
    same "$(grep -c '"span"' out) $(tail -n 1 out | jq .value)" "320000 1600"
    TP_TRACE=run.tp setarch -R ./program running
    same "$(trace-read --keep counter run.tp | pick source .truncated)" false
}

@test "a full disk: the program goes on, and what was lost is counted" {
    build gcc faults -DTP_PROFILE
    same "$(ulimit -f 200 && TP_TRACE=run.tp ./program - 100000)" "went on"
    warns "had to drop" trace-read run.tp
    kept=$(grep -c '"span"' out) dropped=$(sed -n 's/.*had to drop \([0-9]*\).*/\1/p' err)
    ((kept > 10000 && 2 * kept + dropped >= 199990 && 2 * kept + dropped <= 200001))
}

@test "a path that cannot be written, and a program that closes every file" {
    build gcc faults -DTP_PROFILE
    mkfifo pipe
    for path in nowhere/run.tp /dev/full pipe .; do same "$(TP_TRACE=$path ./program - 100000 2>&1)" "went on"; done
    TP_TRACE=run.tp ./program closes 100000
    same "$(trace-read run.tp | grep -c '"span"') $(wc -c <own)" "100000 0"
}

@test "unbalanced ends are counted, and cost only themselves" {
    build gcc faults -DTP_PROFILE
    TP_TRACE=run.tp ./program unbalanced 1
    warns "has no partner (3 times)" trace-read run.tp
    same "$(spans <out)" '["task Outer","task Task"]'
}

@test "after kill -9, what had reached the file is read" {
    build gcc faults -DTP_PROFILE
    TP_TRACE=run.tp ./program killed 100000 || :
    warns "was killed" trace-read run.tp
    (($(grep -c '"span"' out) > 80000))
    head -c 200000 run.tp >cut.tp
    fails 1 "cut short" trace-read cut.tp
    (($(grep -c '"span"' out) > 10000))
}

@test "trace-record keeps the status, gathers children, and starts afresh" {
    build gcc faults -DTP_PROFILE
    for _ in 1 2; do fails 7 "" trace-record -o run.tp sh -c './program - 1; ./program - 2; exit 7'; done
    same "$(trace-read run.tp | grep -c '"span"')" 3
    fails 127 "nothing: No such file" trace-record -o run.tp -- ./nothing
    fails 1 "nowhere/run.tp" trace-record -o nowhere/run.tp -- ./program
}

# Only `make deps-conda` brings the headers. Where they are, a missing collector is a failure, and never a skip.
needs_collector() {
    local -A headers=([itt]=ittnotify.h [nvtx]=nvtx3/nvToolsExt.h)
    HEADERS=(-isystem "${CONDA:-.}/include" -isystem "$(echo "${CONDA:-.}"/targets/*/include)" -L "${CONDA:-.}/lib")
    gcc "${HEADERS[@]}" -E -include "${headers[$1]}" -x c /dev/null >/dev/null 2>&1 || skip "no ${headers[$1]}"
    [[ -f $BUILD/lib/tracepipe/collect-$1.so ]]
}

# record_case itt|nvtx CASE: runs a program that calls that interface itself, into run.tp
record_case() {
    local -A libraries=([itt]=-littnotify [nvtx]=-ldl)
    needs_collector "$1"
    gcc -O1 "${STRICT[@]}" "${HEADERS[@]}" -rdynamic "$ROOT/tests/points/$1.c" "${libraries[$1]}" -ldl -pthread -o program
    LC_ALL=C trace-record --from "$1" -o run.tp ./program "$2"
}

names_by_end() { jq -sc 'map(select(.type == "span")) | sort_by(.ts + .dur) | map(.name)'; }

@test "NVTX: each domain has its own stack and levels" {
    record_case nvtx domains
    warns "has no partner" trace-read run.tp
    same "$(names_by_end <out)" '["first","second","third","fourth"]'
}

@test "NVTX: wide strings, in any locale" {
    record_case nvtx wide
    trace-read --strict run.tp >out
    same "$(names_by_end <out)" '["größe","started","registered","été","marked","outer"]'
    same "$(pick span 'select(.name == "outer").lane' <out)" '"主"'
}

@test "NVTX: ranges with payloads pair with the core's calls" {
    record_case nvtx payloads
    trace-read --strict run.tp >out
    same "$(names_by_end <out)" '["payload","payload","outer"]'
}

@test "NVTX: counters of one name in two domains, and with an id of the program's own" {
    record_case nvtx counters
    same "$(trace-read --strict run.tp | pick counter '[.name, .value]')" '["disk::bytes",1] ["net::bytes",2] ["load",0.5]'
}

@test "ITT: a task may be named by its function" {
    record_case itt functions
    trace-read --strict run.tp >out
    same "$(names_by_end <out | sed 's/0x[0-9a-f]*/OFFSET/')" '["exported","program+OFFSET","last","outer"]'
}

@test "ITT: tasks and markers on a clock of the program's own" {
    record_case itt clocks
    trace-read --strict run.tp | jq -sc 'map(select(.type == "span")) | sort_by(.ts) | .[0].ts as $first |
        map([.name, (.ts - $first) / 1000, .dur / 1000])' >spans
    same "$(jq -c '.[:4]' spans)" '[["timed",0,500],["exported",100,100],["overlapped",1000,300],["marked",2000,0]]'
    jq -e '.[4] | .[1] == 3000 and .[2] >= 1000' spans
}

@test "ITT: counters stay apart by domain, whatever their type and whenever they were made" {
    record_case itt counters
    same "$(trace-read --strict run.tp | pick counter '[.name, .value]')" \
        '["disk::bytes",10] ["net::bytes",200] ["disk::bytes",9] ["load",0.5] ["level",-3] ["calls",1] ["calls",2]'
}

@test "ITT: a block that another function of the domain gives back is no leak" {
    record_case itt heaps
    trace-read --strict run.tp >out
    same "$(pick counter .value <out) $(pick leak '[.pool, .count, .size]' <out)" '10 21 11 ["take",1,11]'
}

@test "the ITT back end, through the collector; and no point twice" {
    needs_collector itt
    for compiler in gcc g++; do
        build $compiler all -DTP_PROFILE -DTP_HAVE_ITT "${HEADERS[@]}" -littnotify -ldl
        same "$(./program)" "1 1"
        for from in itt points,itt; do
            trace-record --from $from -o run.tp ./program
            trace-read --strict run.tp >out
            same "$(grep -v 'Block\|Thrown' out | spans) $(pick counter .value <out)" "$WANTED 5 -2 100 200 100 130 30"
            has "$(<out)" '"lane":"a helper with a long name"'
        done
    done
}

@test "the NVTX back end, through the collector" {
    needs_collector nvtx
    for compiler in gcc g++; do
        build $compiler all -DTP_PROFILE -DTP_HAVE_NVTX "${HEADERS[@]}" -ldl
        same "$(./program)" "1 1"
        trace-record --from nvtx -o run.tp ./program
        trace-read --strict run.tp >out
        same "$(grep -v 'Block\|Thrown' out | spans | jq -c unique) $(pick counter .value <out)" \
            '["event FromHelper","frame Request","task Paused","task Pool","task Spin","task Work","task outer::Scope"] 5 -2 100 200 100 130 30'
        has "$(<out)" '"lane":"a helper with a long name"'
    done
}

@test "an unchanged OpenMP program is traced through its runtime's ITT marks" {
    needs_collector itt
    clang -fopenmp -E -include omp.h -x c /dev/null >/dev/null 2>&1 || skip "no clang with OpenMP"
    clang -O1 -g -fopenmp "$ROOT/tests/points/openmp.c" -o program
    trace-record -o run.tp ./program
    same "$(trace-read run.tp | jq -s 'map(select(.category == "frame" and (.name | test("main.omp.parallel")))) | length')" 5
}

@test "the walk through the example in tracepipe-points(3) finds the stall" {
    cp "$ROOT/examples/decoder.c" .
    literal_blocks "$ROOT/man/tracepipe-points.3" EXAMPLES
    cat block* | PKG_CONFIG_PATH=$BUILD/lib/pkgconfig bash -eo pipefail >answer
    has "$(<answer)" QueueLock
    grep -E '^ +0 +unlocked ' answer
    grep -E '^ +1 +locked ' answer
    has "$(<report.html)" WriteLog
}
