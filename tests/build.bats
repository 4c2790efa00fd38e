#!/usr/bin/env bats
# The Makefile's manners, and the check of the layers.
load helpers

# project ARGUMENT...: make into ./build, with a compiler that is quick
project() {
    env -u MAKEFLAGS -u MAKELEVEL make --no-print-directory -C "$ROOT" BUILD="$PWD/build" CFLAGS=-O0 "$@"
}

# jobs_of ARGUMENT...: the -j that such a make runs with
jobs_of() {
    # shellcheck disable=SC2016 # for make
    printf '%s\n' 'jobs: ; @echo $(filter -j%,$(MAKEFLAGS))' 'other: ; @:' | project -f Makefile -f - jobs "$@"
}

# source_file PATH LINE...
source_file() {
    mkdir -p "lib/${1%/*}"
    printf '%s\n' "${@:2}" >"lib/$1"
}

@test "a build prints one line a file; V=1 prints the commands, and -s nothing" {
    same "$(project "$PWD/build/obj/lib/base/mem.o")" '  CC     lib/base/mem.c'
    has "$(project V=1 "$PWD/build/obj/lib/base/str.o")" ' -std=c11 '
    run -0 project -s "$PWD/build/obj/lib/base/map.o"
    same "$output" ''
}

@test "a build uses every core, unless the user gives -j or several goals" {
    same "$(jobs_of)" "-j$(nproc)"
    same "$(jobs_of -j7)" -j7
    run -0 jobs_of other
    same "$output" ''
}

@test "clean comes before the goals after it" {
    object=$PWD/build/obj/lib/base/mem.o
    project "$object"
    touch build/stale
    project -j4 clean "$object"
    [[ -f $object && ! -e build/stale ]]
}

@test "layers: a folder includes only from its own layer and the earlier ones" {
    source_file read/kineto/a.c '#include "base/str.h"' '#include "points/layout.h"' '#include "read/format.h"'
    source_file points/b.c '#include "points/layout.h"'
    "$ROOT/tests/layers" lib

    source_file read/c.c '' '#include "write/sheet.h"'
    source_file points/d.c '#include "base/mem.h"'
    source_file model/e.h '#include "points/layout.h"'
    source_file novel/f.c ''
    fails 1 'lib/read/c.c:2: read may not include write/sheet.h' "$ROOT/tests/layers" lib
    same "$(cut -d : -f 1 err | paste -sd ' ')" 'lib/model/e.h lib/novel/f.c lib/points/d.c lib/read/c.c'
}

@test "layers: above the readers, a vendor's word stands only in comments and sentences" {
    source_file read/a.c 'strstr(name, "hcom_");'
    source_file verdict/b.c '/* As with' ' * NCCL. */ int ascending; // cuda' "c = '\"'; say(\"Record at level 1 on Ascend.\");"
    "$ROOT/tests/layers" lib

    source_file analysis/c.c '/* a wait */ strstr(name, "Notify_Wait");' 'bool ascend;' 'is("Memcpy HtoD");'
    fails 1 "lib/analysis/c.c:1: a vendor's word, notify_wait" "$ROOT/tests/layers" lib
    same "$(wc -l <err)" 3
}
