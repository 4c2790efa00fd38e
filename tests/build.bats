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

@test "a changed header is noticed, however BUILD was spelled before" {
    project "$PWD/build/obj/lib/base/mem.o"
    relative=$(realpath --relative-to "$ROOT" build)
    same "$(project BUILD="$relative" -W lib/base/mem.h "$relative/obj/lib/base/mem.o")" '  CC     lib/base/mem.c'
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

@test "fields: C code spells only what a schema declares, and writes only the fields of its type" {
    mkdir schemas
    echo '{"title":"gap","properties":{"dur":{}}}' >schemas/gap.json
    echo '{"title":"tier","properties":{"median":{}}}' >schemas/tier.json
    source_file write/a.c 'put_begin(out, "gap", rank);' 'put_int(out, "dur", 1);' '}' 'put_int(out, "median", record_real(r, "dur"));'
    "$ROOT/tests/fields" schemas lib

    source_file write/b.c 'put_type(out, "gap");' 'put_int(out, "median", 1);' '}' 'record_is(r, "gaps") && record_real(r, "dru");'
    fails 1 'lib/write/b.c:2: the schema of gap has no field median' "$ROOT/tests/fields" schemas lib
    has "$(<err)" 'b.c:4: no schema has the type gaps'
    has "$(<err)" 'b.c:4: no schema has the field dru'
}

@test "words: a refused word is found in a name and in a sentence, and not inside another word" {
    source_file verdict/a.c '/* We recommend it: at most its likely cost. */ ALMOST'
    "$ROOT/tests/words" lib

    # In two parts, so that this file passes the check itself.
    source_file verdict/b.c 'void me''nd_rank(void);' '/* Slower than its'' like. */' 'enum { TP_MO''ST_NAMES };'
    fails 1 'write fix' "$ROOT/tests/words" lib
    same "$(cut -d : -f 1,2 err | paste -sd ' ')" 'lib/verdict/b.c:1 lib/verdict/b.c:2 lib/verdict/b.c:3'
}
