#!/usr/bin/env bats
load helpers

records() {
    echo '{"type":"source","path":"p"}'
    printf '%s\n' '{"type":"span","name":"a,\"b\"\n\tc","dur":1500000}'
    echo '{"type":"span","name":"=1+1","ts":-5,"size":2500}'
    echo '{"type":"other","x":1}'
}

@test "csv: the first type but source, every column that any record has, and no formulas" {
    warns "has other records too" trace-write --to csv <(records)
    same "$(<out)" $'name,dur,ts,size\n"a,""b""\n\tc",1500000,,\n\'=1+1,,-5,2500'
}

@test "tsv: one line a record, with --type and --fields" {
    same "$(records | trace-write --to tsv --type span --fields dur,name)" $'dur\tname\n1500000\ta,"b"\\n\\tc\n\t\'=1+1'
}

@test "table: aligned, with units and no control characters" {
    same "$(records | trace-write --type span)" $'name          dur  ts     size\na,"b"  c  1.50 ms   -        -\n=1+1            -  -5  2.50 kB'
}

@test "a table larger than memory holds is whole" {
    seq 200000 | sed 's/.*/{"type":"row","number":&,"text":"some text"}/' >in
    same "$(trace-write --to csv in | sed -n '2p;$p')" $'1,some text\n200000,some text'
}

@test "--split writes a file a type, and no type leads out of the folder" {
    records | trace-write --to csv --split dir
    same "$(echo dir/*)" "dir/other.csv dir/source.csv dir/span.csv"
    fails 1 "cannot name a file" trace-write --to csv --split dir <<<'{"type":"../x"}'
}

@test "-o replaces a file whole or leaves it alone, also after a signal" {
    mkdir dir
    echo old >dir/t.csv
    fails 1 ":5:" trace-write --to csv -o dir/t.csv <(records && echo broken)
    mkfifo pipe
    exec 8<>pipe
    trace-write --to csv -o dir/t.csv <pipe 3>&- &
    until compgen -G 'dir/.tracepipe*' >/dev/null; do sleep 0.01; done
    kill $!
    wait $! || ended=$?
    same "${ended-}" 143
    same "$(ls -A dir) $(<dir/t.csv)" "t.csv old"
    fails 2 "would replace the input" trace-write -o dir/t.csv dir/t.csv
}

@test "sqlite: a table a type, and text stays text" {
    jq -nc '{type: "a\"; drop table x; --", "b\"c": "\"; drop table x", N: 1, n: 1.5, list: [1]}, {type: "x", on: true}' >in
    trace-write --to sqlite -o t.db in
    same "$(sqlite3 t.db 'select * from "a""; drop table x; --"; select * from x')" $'"; drop table x|1|1.5|[1]\n1'
    trace-write --to sqlite in | cmp - t.db
}

@test "table: columns line up after wide, combining and control characters, in any locale" {
    printf '{"type":"row","name":"%s","n":1}\n' '通信' 'e\u0301e\u0301' '\ud83d\ude80' '\ud835\udc00' '\uff21' 'a\u009bb' >in
    same "$(LC_ALL=C trace-write in | tail -n +2 | sed 's/^[^ ]*//' | paste -sd '|')" '  1|    1|    1|     1|    1| b   1'
}

@test "table: a long text is cut by its columns, and never inside a character" {
    jq -nc '{type: "row", name: ("通" * 40)}' | trace-write | tail -n 1 >out
    same "$(<out)" "$(jq -nr '"通" * 31 + "…"')"
}

@test "a type with no rows has a header, from its schema or from --fields" {
    span compute k 1 1 >records
    warns 'no leak records' trace-write --to csv --type leak records
    same "$(<out)" rank,pid,pool,count,size
    same "$(trace-write --to tsv --type leak --fields size,pool records)" $'size\tpool'
    same "$(trace-write --to csv --type mine records)" ''
}
