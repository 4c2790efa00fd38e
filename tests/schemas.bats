#!/usr/bin/env bats
# Each script in producers/ writes real records to standard output. It runs in an empty folder, with the helpers.
# A new record type needs a schema, and a line in one of them.
load helpers

@test "real output fits the schemas, and every schema has output" {
    for producer in "$ROOT"/tests/producers/*.bash; do
        cd "$(mktemp -d -p "$BATS_TEST_TMPDIR")"
        # shellcheck source=/dev/null
        source "$producer" >>"$BATS_TEST_TMPDIR/records"
    done
    seen=$("$ROOT/tests/validate" <"$BATS_TEST_TMPDIR/records")
    same "$seen" "$(jq -rs 'map(.title) | sort | join(" ")' "$ROOT"/schemas/*.json)"
}

@test "a schema is named for its type, and describes each of its fields" {
    faults=$(jq -r '
        select(.title != .properties.type.const or (input_filename | sub(".*/"; "")) != .title + ".json").title,
        .title + "." + (.properties | del(.type) | to_entries[] | select(.value.description | not).key)' "$ROOT"/schemas/*.json)
    same "$faults" ''
}

@test "each field that the parser knows is in a schema" {
    printf '#include "record/record.h"\n#define NAME(name) name\nRECORD_FIELDS(NAME)\n' |
        cc -E -P -I "$ROOT/lib" - | tail -n 1 | tr -s ' ' '\n' | sort >parsed
    jq -r '.properties | keys[]' "$ROOT"/schemas/*.json | sort -u >declared
    grep -qx dur parsed
    run -1 grep -vxFf declared parsed
}

@test "a unit belongs to a field of one type" {
    has "$(trace-write --to table <<<'{"type":"stat","median":1500000}')" '1.50 ms'
    has "$(trace-write --to table <<<'{"type":"row","median":1500000}')" 1500000
    has "$(trace-write --to table <<<'{"type":"comm_link","transit_time":1500}')" '1.50 s'
}

@test "tracepipe(5) lists every type and field, with its unit" {
    page=$(sed 's/\\&//g' "$BUILD/man/tracepipe.5")
    same "$(grep -c '^\.Ss' <<<"$page")" "$(jq -s length "$ROOT"/schemas/*.json)"
    same "$(grep -c '^\.It Sy' <<<"$page")" "$(jq -s 'map(.properties | length - 1) | add' "$ROOT"/schemas/*.json)"
    has "$page" '.It Sy transit_size Pq MB'
}
