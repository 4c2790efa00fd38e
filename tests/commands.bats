#!/usr/bin/env bats
# What every command promises.
load helpers

@test "every command has --help with an example, --version, and a man page with all its options" {
    for path in "$BUILD"/bin/*; do
        name=${path##*/}
        has "$("$name" --help)" "Example:"
        has "$("$name" --version)" "$name (tracepipe) 0."
        fails 2 "$name: unknown option --no-such" "$name" --no-such
        options=$("$name" --help | sed -n 's/^  \(-., \|    \)--\([a-z-]*\).*/\2/p')
        has "$options" version
        for option in $options; do
            has "$(<"$ROOT/man/$name.1")" "Fl -$option"
        done
    done
}

@test "on a terminal with no input, a filter says what it wants" {
    run script -qec trace-overlap /dev/null
    same "$status" 2
    has "$output" "pipe in records"
}

@test "a reader takes a byte-order mark, CRLF, blank lines, any key order, unknown fields, gzip and UTF-16" {
    printf '\xef\xbb\xbf\r\n { "dur" : 5 , "x":[{"ts":9}], "ts":1, "step":null, "ki\\u006ed":"compute","type":"span"}\r\n\n' >in
    gzip -k in
    iconv -f utf-8 -t utf-16le in >wide
    for file in in in.gz wide; do
        same "$(trace-overlap <$file | pick overlap '[.rank, .step, .ts, .computing]')" "[0,null,1,5]"
    done
}

@test "a bad record stops the run with its line; --skip-bad counts it; --strict makes that an error" {
    { span compute a 0 5 && echo '{"type":"span",}' && span compute b '"soon"' 5 && span compute c 10 5; } >in
    fails 1 "trace-overlap: in:2: not valid JSON" trace-overlap in
    warns "skipped a bad record (2 times)" trace-overlap --skip-bad in
    same "$(pick overlap .computing <out)" 10
    fails 1 "--strict" trace-overlap --skip-bad --strict in
}

@test "records that are not one a line get a message that names the cause" {
    fails 1 'jq needs -c' trace-overlap <(span compute a 0 5 | jq .)
    fails 1 "jq -c '.[]'" trace-overlap <(span compute a 0 5 | jq -sc .)
    fails 1 'from column 11; each must end with a line feed' trace-overlap <<<$'{"rank":0}\r{"rank":1}\r'
    fails 1 'and no comma' trace-overlap <<<'{"rank":0},'
    fails 1 'column 8: NaN}' trace-overlap <<<'{"dur":NaN}'
}

@test "no line of a man page is taken for a macro by mistake" {
    # Such as "In" or "No" at the start of a heading.
    run -1 grep -E '^\.S[hs] (.* )?(Ad|An|Ar|At|Bx|Cd|Cm|Do|Em|Fl|Ic|In|Li|Ms|No|Op|Pa|So|St|Sy)( |$)' "$ROOT"/man/*
}

@test "a filter passes sources on, and with --pass all its input, byte for byte" {
    { echo '{"type": "source",  "mine": 1.50}' && span compute a 0 5; } >in
    same "$(trace-overlap in | head -n 1)" "$(head -n 1 in)"
    same "$(trace-overlap in | wc -l)" 2
    trace-overlap --pass in | head -n 2 | cmp - in
}

@test "two epochs for one rank, a newer format, deep nesting and a huge line are refused" {
    printf '{"type":"source","epoch":"%s"}\n' 0 1000000000000000 >in
    fails 1 "in:2: rank 0 has two epochs" trace-overlap in
    fails 1 "upgrade" trace-overlap <<<'{"type":"source","format_version":2}'
    fails 1 "limit of 256" trace-overlap <<<"{\"a\":$(printf '[%.0s' {1..300})"
    head -c 68000000 /dev/zero | tr '\0' x >long
    fails 1 "limit of 64 MiB" trace-overlap long
}

@test "a failed write fails the run, and a closed pipe ends it quietly" {
    trace-synth -o job --steps 40
    fails 1 "No space left" bash -c 'trace-read job >/dev/full'
    trace-read job 2>err | head -n 1 >/dev/null
    same "$(<err)" ""
}

@test "records cut inside their gzip stream are an error" {
    trace-synth -o job
    trace-read job | gzip >whole.gz
    head -c -8 whole.gz >cut.gz
    fails 1 "cut short" trace-overlap cut.gz
}

@test "under a memory cap, the limits still hold, and running out names the file" {
    [[ -z ${SANITIZED-} ]] || skip 'ASan needs all of the address space'
    { printf '[{"name":"' && head -c 70000000 /dev/zero | tr '\0' x; } >long.json
    fails 1 'long.json: out of memory' bash -c 'ulimit -v 40000; trace-read long.json'
    fails 1 'limit of 64 MiB' bash -c 'ulimit -v 400000; trace-read long.json'
}
