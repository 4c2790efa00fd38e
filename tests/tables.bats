#!/usr/bin/env bats
# How trace-read takes tables, event logs and the exports of benchmarks, and the encodings of all text.
load helpers

@test "times of an event log in any notation" {
    printf '%s\n' 'Case;Activity;time:timestamp;Name' '7;a;1.7092008000000001e9;x' '7;b;2024-02-29 11:00:00,5+01:00;y' '7;c;2024-02-29;z' >log.csv
    same "$(trace-read log.csv | pick event '[.case, .ts, .dur, .name_]')" '["7",200800000000100,0,"x"] ["7",200800500000000,0,"y"] ["7",164800000000000,0,"z"]'
    for date in 01/02/2024 2023-02-29; do
        printf 'case,activity,time:timestamp\n1,a,%s\n' $date >log.csv
        fails 1 "log.csv:2: the column 'time:timestamp' holds '$date'" trace-read log.csv
    done
}

@test "rows as people save them" {
    printf '%s\r\n' 'Timings, March' '' 'Variant;Value;Type;Rank;;ID' $'café;"1.234,5";x;3;;007' ' b ;,5;N/A;4;y;9007199254740993' 'c;1.000;;;;' >t.csv
    same "$(trace-read t.csv | tail -n +2 | paste -sd ' ')" '{"type":"row","rank":3,"variant":"café","value":1234.5,"type_":"x","id":"007"} '\
'{"type":"row","rank":4,"variant":"b","value":0.5,"column_5":"y","id":"9007199254740993"} {"type":"row","rank":0,"variant":"c","value":1000}'
    same "$(printf 'a,b\nx,unknown\ny,2\n' | trace-read | pick row .b)" '"unknown" 2'
    printf 'a,b\n1,2\n1,2\n1,2,3\n' >t.csv
    fails 1 "t.csv:4: the row has 3 cells" trace-read t.csv
    printf 'a,b\n1,2\n1,"2\n3,4\n' >t.csv
    fails 1 "t.csv:3: a quote is never closed" trace-read t.csv
}

@test "hyperfine and Google Benchmark" {
    same "$(trace-read <"$FIXTURES/hyperfine.json" | rank-partial | pick tier '[.variant, .tier, .median, .unit]')" '["a",0,0.375,"s"] ["b",1,2.5,"s"]'
    echo '{"context": {}, "benchmarks": [{"name": "f/8", "run_type": "iteration", "real_time": 1.5, "time_unit": "us", "rate": NaN},
        {"name": "f/8_mean", "run_name": "f/8", "run_type": "aggregate", "real_time": 9, "time_unit": "us"}]}' >g.json
    same "$(trace-read g.json | pick row '[.variant, .value, .unit]')" '["f/8",1500,"ns"]'
}

@test "hyperfine's CSV is told from its single runs" {
    warns "--export-json" trace-read <(printf 'command,mean,stddev,median\nls,0.5,0.1,0.5\n')
    same "$(pick row .mean <out)" 0.5
}

@test "one column never decides how another is read" {
    printf 'a\tb\tc\td\n32,64\t1.250\t1.250\t1,250\n8,16\t0.5\t0,5\t0.5\n' >t.tsv
    same "$(trace-read --strict t.tsv | pick row '[.b, .c, .d]')" '[1.25,1250,1250] [0.5,0.5,0.5]'
    printf 'shape,value\n"128,256",1.250\n"32,64",2.500\n' >t.csv
    same "$(trace-read --strict t.csv | pick row '[.shape, .value]')" '["128,256",1.25] ["32,64",2.5]'
}

@test "a number that could be read two ways gets a message" {
    warns ":2: '1.250' in the column 'b' could be read two ways, and was read as a fraction" trace-read <(printf 'a;b\n0,5;1.250\n')
    same "$(pick row .b <out)" 1.25
    warns "was read as a whole number" trace-read <(printf 'a,b\nx,"1,250"\n')
    same "$(pick row .b <out)" 1250

    # Rows far down the file still settle it.
    long() { echo 'a;b' && echo 'x;1.250' && seq -f 'x;%.0f' 100000 && echo "x;$1"; }
    same "$(long 0.5 | trace-read --strict | pick row 'select(.b == 1.25) | .a')" '"x"'
    fails 1 ":2: '1.250' in the column 'b' was read as 1.250, but later rows" trace-read <(long 0,5)

    warns "serial dates" trace-read <(printf 'case,activity,timestamp\n1,a,45352.4167\n')
    warns "rounded by a spreadsheet" trace-read <(printf 'case,activity,timestamp\n1,a,1.70929E+09\n')
}

@test "an event's start and end, under each of their names" {
    times_of() { printf '%s\n' "Case ID,Activity,$1" "1,a,$2" | trace-read --strict | pick event '[.ts / 1e9, .dur / 1e9]'; }
    for names in start_timestamp,time:timestamp timestamp:start,timestamp:end start,end 'Start Time,End Time' \
        start,timestamp timestamp,end 'Start Timestamp,Complete Timestamp'; do
        same "$(times_of "$names" 3,5)" '[3,2]'
    done
    same "$(times_of timestamp 3)" '[3,0]'
    same "$(times_of time:timestamp,start 3,Aachen)" '[3,0]'
    warns "no column 'timestamp:end' or 'end'" trace-read <(printf 'case,activity,start\n1,a,3\n')
}

@test "a missing column is named" {
    warns "looks like step marks, but has no column 'timestamp'" trace-read --keep mark <(printf 'tag_id,time\n1,2\n')
    warns "looks like step marks, but has no column 'tag_id'" trace-read <(printf 'model_id,tag,timestamp\n1,2,3\n')
    warns "has no column 'Duration(us)'" trace-read <(printf 'Name,Start Time(us)\na,2\n')
    warns "has no column 'concept:name' or 'activity'" trace-read <(printf 'case,step,timestamp\n1,a,2\n')
    same "$(printf 'name,timestamp,value\na,1,2\n' | trace-read --strict | pick row .value)" 2
}

@test "a byte-order mark names the encoding, and nothing else is guessed" {
    for encoding in UTF-8 UTF-16LE UTF-16BE UTF-32LE UTF-32BE; do
        printf '\xef\xbb\xbfname,value\n矩阵𝛑,1\n' | iconv -f UTF-8 -t $encoding | gzip >t.csv.gz
        same "$(trace-read --strict t.csv.gz | pick row .name)" '"矩阵𝛑"'
    done

    printf 'name,value\ncaf\xe9,1\n' >latin.csv
    warns "latin.csv: bytes that are not UTF-8 became U+FFFD; trace-read --encoding" trace-read latin.csv
    same "$(pick row .name <out)" '"caf�"'

    # Half of a surrogate pair, and then text that must stay whole.
    { printf '\xff\xfe' && printf 'a,b\nx' | iconv -t UTF-16LE && printf '\x00\xd8' && printf 'y,2\n' | iconv -t UTF-16LE; } >half.csv
    warns "bytes that are not UTF-16LE" trace-read half.csv
    same "$(pick row '[.a, .b]' <out)" '["x�y",2]'
}

@test "more than 64 MiB of blanks in a row are refused, and nesting of 256 is not" {
    head -c 70000000 /dev/zero | tr '\0' ' ' | gzip -1 >blanks.gz
    fails 1 "over the limit of 64 MiB" trace-read <(echo '{"traceEvents":[{"ph":"X","name":"a","ts":1,"dur":1},' | gzip && cat blanks.gz)

    nested() { printf '{"value":1,"variant":"a","x":%s%s}\n' "$(printf '[%.0s' $(seq 2 "$1"))" "$(printf ']%.0s' $(seq 2 "$1"))"; }
    same "$(nested 256 | rank-partial | pick tier .n)" 1
    fails 1 "limit of 256" rank-partial <(nested 257)
}

@test "a row of units is no data, a row of totals gets a message, and full-width brackets are brackets" {
    warns "the last row looks like a sum" trace-read <(printf 'variant,value\n,(ms)\na,1\nb,2\nTotal,3\n')
    same "$(pick row .value <out)" '1 2 3'
    same "$(printf 'Name,Start Time（us）,Duration（us）\na,1,2\n' | trace-read | pick span .dur)" 2000
}

@test "--encoding converts text of any length, gives way to a byte-order mark, and leaves a database alone" {
    table() { echo name,value && seq -f '矩阵乘%.0f,1' 60000; }
    table | trace-read | tail -n +2 >wanted
    for encoding in GBK GB18030 UTF-16BE; do
        table | iconv -f UTF-8 -t $encoding | trace-read --strict --encoding $encoding | tail -n +2 | cmp - wanted
    done
    same "$(printf '\xef\xbb\xbfa,b\né,1\n' | trace-read --encoding GBK | pick row .a)" '"é"'

    warns "bytes that are not GBK became U+FFFD" trace-read --encoding GBK <(printf 'a,b\n1,x\xff\n2,y\xbe')
    same "$(pick row .b <out)" '"x�" "y�"'

    sqlite3 marks.db 'create table StepTrace(tag_id, timestamp); insert into StepTrace values(4, 200)'
    same "$(gzip <marks.db | trace-read --encoding UTF-16LE | pick mark .timestamp)" 200
}
