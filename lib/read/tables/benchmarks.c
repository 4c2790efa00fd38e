/* The JSON exports of hyperfine and Google Benchmark: a `row` with a `variant` and a `value` for each
 * measurement. */
#include "base/message.h"
#include "read/format.h"
#include "record/put.h"

struct export_reader {
    struct reading *run;
    const struct profile *p;
    struct buf scratch, name;
    MAP(int64_t) commands;
    size_t rows;
};

static void begin_row(struct export_reader *r, struct str variant)
{
    put_begin(r->run->out, "row", r->p->rank);
    put_str(r->run->out, "variant", variant);
    r->rows++;
}

/* Copies the members that are plain values, but for the names that are in use. */
static void end_row(struct export_reader *r, const struct json_value *object)
{
    static const char *const taken[] = {"type", "rank",      "variant",   "value",    "unit",
                                        "run",  "exit_code", "real_time", "cpu_time", "time_unit",
                                        "name", "run_name",  "run_type"};
    struct json_value key, value;
    for (struct json_walk walk = json_walk(object); walk.object && json_step(&walk, &key, &value);) {
        if (value.type < JSON_ARRAY && str_choose(key.text, taken, COUNT_OF(taken)) < 0) {
            put_any_key(r->run->out, json_plain(&key, &r->scratch));
            json_compact(r->run->out, &value);
        }
    }
    put_end(r->run->out);
}

/* A command that was timed twice is two variants. */
static void read_hyperfine(struct export_reader *r, const struct json_value *result)
{
    struct json_value command = json_member(result, "command"), times = json_member(result, "times"),
                      codes = json_member(result, "exit_codes"),
                      parameters = json_member(result, "parameters"), time, code;
    struct json_walk code_walk = json_walk(&codes);
    int64_t run = 0, repeat = ++*map_at(&r->commands, json_plain(&command, &r->scratch));
    r->name.n = 0;
    buf_add(&r->name, json_plain(&command, &r->scratch));
    if (repeat > 1)
        buf_printf(&r->name, " #%lld", (long long)repeat);
    for (struct json_walk walk = json_walk(&times); json_step(&walk, NULL, &time);) {
        int64_t status = json_step(&code_walk, NULL, &code) ? parse_scaled(code.text, 0) : 0;
        warning(status != 0, "%s: a run of '%s' failed, and its time counts all the same", r->p->in.name,
                buf_str(&r->name).p);
        begin_row(r, buf_str(&r->name));
        put_key(r->run->out, "value");
        json_compact(r->run->out, &time);
        put_text(r->run->out, "unit", "s");
        put_int(r->run->out, "run", ++run);
        put_int(r->run->out, "exit_code", status);
        end_row(r, &parameters);
    }
}

/* Each benchmark may have a unit of its own, so all become nanoseconds. */
static void read_google(struct export_reader *r, const struct json_value *result)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    static const double factors[] = {1, 1e3, 1e6, 1e9};
    struct json_value name = json_member(result, "run_name"), error = json_member(result, "error_occurred"),
                      skipped = json_member(result, "skipped");
    int unit = str_choose(json_member(result, "time_unit").text, units, COUNT_OF(units));
    double real, cpu;
    if (str_is(json_member(result, "run_type").text, "aggregate"))
        return;
    if (record_true(&error) || record_true(&skipped) || unit < 0 ||
        !parse_double(json_member(result, "real_time").text, &real)) {
        warning(1, "%s: skipped a benchmark that failed or has no time", r->p->in.name);
        return;
    }
    name = name.type ? name : json_member(result, "name");
    begin_row(r, json_plain(&name, &r->scratch));
    put_real(r->run->out, "value", real * factors[unit]);
    put_text(r->run->out, "unit", "ns");
    if (parse_double(json_member(result, "cpu_time").text, &cpu))
        put_real(r->run->out, "cpu_time", cpu * factors[unit]);
    end_row(r, result);
}

static int read_export(struct reading *run, struct profile *p)
{
    struct export_reader r = {run, p};
    struct json_value document, result;
    if (input_want(&p->in, INPUT_LIMIT))
        return -1;
    struct json j = {.end = p->in.end, .lenient = true}; /* Google Benchmark writes NaN */
    if (!json_value(&j, json_space(&j, p->in.at), &document, 0))
        return fail("%s: byte %llu: %s", p->in.name, (unsigned long long)input_offset(&p->in, j.fault_at),
                    !p->in.eof            ? "the document is over the limit of 64 MiB"
                    : j.fault == JSON_CUT ? "the file is cut short"
                                          : "not valid JSON");
    bool hyperfine = json_member(&document, "results").type == JSON_ARRAY;
    struct json_value results = json_member(&document, hyperfine ? "results" : "benchmarks");
    put_source(run, p, (struct source){hyperfine ? "hyperfine" : "google-benchmark", NONE, false});
    for (struct json_walk walk = json_walk(&results);
         (run->keep & KEEP_ROWS) && json_step(&walk, NULL, &result);)
        (hyperfine ? read_hyperfine : read_google)(&r, &result);
    warning(!r.rows && (run->keep & KEEP_ROWS),
            "%s: holds no single measurements, and means alone cannot be ranked", p->in.name);
    buf_free(&r.scratch);
    buf_free(&r.name);
    map_free(&r.commands);
    return 0;
}

static int detect(struct profile *p, bool named)
{
    struct str head = str_trim(input_window(&p->in));
    (void)named;
    if (!str_starts(head, "{") || str_find(head, "\"traceEvents\""))
        return 0;
    return (str_find(head, "\"results\"") && str_find(head, "\"command\"")) ||
           (str_find(head, "\"benchmarks\"") &&
            (str_find(head, "\"context\"") || str_find(head, "\"real_time\"")));
}

const struct format benchmarks_format = {"benchmarks", HOLDS_TABLE, detect, NULL, read_export};
