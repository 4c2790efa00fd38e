#!/usr/bin/env bats
load helpers

project() { env -u MAKEFLAGS make -s -C "$ROOT" -o all BUILD="$BUILD" "$@"; }

# main_job PREFIX: with nothing else of ours on the PATH
main_job() (
    PATH=$1/bin:/usr/bin:/bin
    trace-synth -o job --ranks 4 --fault slow_data:1
    printf 'PROFILES = job\ninclude tracepipe.mk\n' | env -u MAKEFLAGS make -s -I "$1/include" -f - >/dev/null
    same "$(pick finding '[.rank, .cause]' <out/findings.ndjson)" '[1,"slow_data"]'
)

@test "the installed tree runs after a move, has every page, and uninstalls whole" {
    project install DESTDIR="$PWD/it's staged" PREFIX=/opt/tp
    cp -a "it's staged/opt/tp" moved
    main_job "$PWD/moved"
    for program in moved/bin/*; do ls "moved/share/man/man1/${program##*/}.1"; done
    [[ -f $(PKG_CONFIG_PATH=moved/lib/pkgconfig pkg-config --variable prefix tracepipe-points)/include/tracepipe/points.h ]]
    project uninstall DESTDIR="$PWD/it's staged" PREFIX=/opt/tp
    find "it's staged" ! -type d >left
    same "$(<left)" ''
}

@test "the commands find their own library under any PREFIX, and through a link" {
    project install PREFIX="$PWD/a b:c,d"
    mkdir linked && ln -s "$PWD/a b:c,d"/bin/* linked
    PATH=$PWD/linked:/usr/bin:/bin trace-synth -o job --ranks 2
    PATH=$PWD/linked:/usr/bin:/bin trace-analyze -o out job
    same "$(pick job .ranks <out/job.ndjson)" 2
    has "$(ldd "a b:c,d/bin/trace-read")" "$PWD/a b:c,d/bin/../lib/tracepipe/libtracepipe.so"
}

@test "the Debian package names its libraries, and runs" {
    [[ -z ${SANITIZED-} ]] || skip 'it is packed from the plain build'
    project deb >/dev/null
    has "$(dpkg-deb -f "$BUILD"/tracepipe_*.deb Depends)" libsqlite3-0
    dpkg-deb -x "$BUILD"/tracepipe_*.deb unpacked
    main_job "$PWD/unpacked/usr"
}

@test "the source archive holds all that a build and an install need" {
    project dist
    tar -xf "$BUILD"/tracepipe-*.tar.gz
    has "$(env -u MAKEFLAGS -u BUILD make -n -C tracepipe-* install)" 'cmd/trace-read.c'
    diff -r "$ROOT/lib" tracepipe-*/lib
}

@test "completion offers options and their choices" {
    project install PREFIX="$PWD/p"
    offers() {
        # shellcheck disable=SC2016 # for the inner shell
        bash -c '. "p/share/bash-completion/completions/$1" && complete -p "$1" >/dev/null && _tracepipe "$@" && echo "${COMPREPLY[*]}"' - "$@"
    }
    same "$(offers trace-write --s trace-write)" '--split --skip-bad --strict'
    same "$(offers trace-write c --to)" 'csv chrome'
    same "$(offers trace-analyze --sl trace-analyze)" --slurm
    offers trace-analyze '' -o >offered
    same "$(<offered)" ''
}
