/* The JSON exports of hyperfine and Google Benchmark: a `row` with a `variant` and a `value` for each
 * measurement. */
#include <inttypes.h>

#include "base/message.h"
#include "base/transcode.h"
#include "read/format.h"
#include "record/put.h"

struct export_reader {
    struct buf *out;
    const struct profile *p;
    struct buf scratch, variant;
    MAP(int64_t) commands; /* how often each was timed */
    size_t rows;
};

static void begin_row(struct export_reader *r, struct str variant)
{
    put_begin(r->out, "row", r->p->rank);
    put_str(r->out, "variant", variant);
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
        if (value.type >= JSON_ARRAY || str_choose(key.text, taken, COUNT_OF(taken)) >= 0)
            continue;
        put_any_key(r->out, json_plain(&key, &r->scratch));
        json_compact(r->out, &value);
    }
    put_end(r->out);
}

/* A command that was timed twice is two variants. The name holds until the next call. */
static struct str hyperfine_variant(struct export_reader *r, const struct json_value *result)
{
    struct json_value command = json_member(result, "command");
    r->variant.n = 0;
    buf_add(&r->variant, json_plain(&command, &r->scratch));

    int64_t *times_timed = map_at(&r->commands, buf_str(&r->variant));
    if (++*times_timed > 1)
        buf_printf(&r->variant, " #%" PRId64, *times_timed);
    return buf_str(&r->variant);
}

static void read_hyperfine(struct export_reader *r, const struct json_value *result)
{
    struct str variant = hyperfine_variant(r, result);
    struct json_value times = json_member(result, "times");
    struct json_value codes = json_member(result, "exit_codes");
    struct json_value parameters = json_member(result, "parameters");
    struct json_walk time_walk = json_walk(&times), code_walk = json_walk(&codes);
    struct json_value time, code;

    for (int64_t run = 1; json_step(&time_walk, NULL, &time); run++) {
        /* Old exports have no codes, and a run that a signal ended has null. */
        int64_t exit_code = 0;
        if (json_step(&code_walk, NULL, &code))
            exit_code = parse_scaled(code.text, 0);

        begin_row(r, variant);
        put_key(r->out, "value");
        json_compact(r->out, &time);
        put_text(r->out, "unit", "s");
        put_int(r->out, "run", run);
        put_int(r->out, "exit_code", exit_code);
        if (exit_code != 0)
            put_bool(r->out, "failed", true);
        end_row(r, &parameters);
    }
}

/* Nanoseconds in the benchmark's own unit, or 0 when that is not known. */
static double google_unit(const struct json_value *result)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    static const double nanoseconds[] = {1, 1e3, 1e6, 1e9};

    int unit = str_choose(json_member(result, "time_unit").text, units, COUNT_OF(units));
    return unit >= 0 ? nanoseconds[unit] : 0;
}

/* Each benchmark may have a unit of its own, so all become nanoseconds. */
static void read_google(struct export_reader *r, const struct json_value *result)
{
    if (str_is(json_member(result, "run_type").text, "aggregate"))
        return;

    struct json_value error = json_member(result, "error_occurred");
    struct json_value skipped = json_member(result, "skipped");
    double unit = google_unit(result), real_time, cpu_time;
    if (record_true(&error) || record_true(&skipped) || unit == 0 ||
        !parse_double(json_member(result, "real_time").text, &real_time)) {
        warning(1, "%s: skipped a benchmark that failed or has no time", r->p->in.name);
        return;
    }

    struct json_value name = json_member(result, "run_name");
    if (name.type == JSON_NULL)
        name = json_member(result, "name");

    begin_row(r, json_plain(&name, &r->scratch));
    put_real(r->out, "value", real_time * unit);
    put_text(r->out, "unit", "ns");
    if (parse_double(json_member(result, "cpu_time").text, &cpu_time))
        put_real(r->out, "cpu_time", cpu_time * unit);
    end_row(r, result);
}

static const char *fault_text(const struct input *in, enum json_fault fault)
{
    if (fault == JSON_TOO_DEEP)
        return "nesting is deeper than the limit of 256";
    if (!in->eof)
        return "the document is over the limit of 64 MiB";
    if (fault == JSON_CUT)
        return "the file is cut short";
    return "not valid JSON";
}

static int parse_document(struct input *in, struct json_value *document)
{
    if (input_want(in, INPUT_LIMIT))
        return -1;

    struct json j = {.end = in->end, .lenient = true}; /* Google Benchmark writes NaN */
    const char *end = json_value(&j, json_space(&j, in->at), document, 0);
    if (!end)
        return fail("%s: byte %" PRIu64 ": %s", in->name, input_offset(in, j.fault_at),
                    fault_text(in, j.fault));

    in->at = json_spaces(&j, end);
    if (in->at < in->end)
        return fail("%s: byte %" PRIu64 ": more follows the export; give each export as a file of its own",
                    in->name, input_offset(in, in->at));
    if (j.flaws & JSON_NOT_UTF8)
        warn_of_misfit_bytes(in->name, "UTF-8");
    return 0;
}

static int read_export(struct reading *run, struct profile *p)
{
    struct json_value document, result;
    if (parse_document(&p->in, &document))
        return -1;

    bool hyperfine = json_member(&document, "results").type == JSON_ARRAY;
    put_source(run, p,
               (struct source){.format = hyperfine ? "hyperfine" : "google-benchmark", .earliest = NONE});
    if (!(run->keep & KEEP_ROWS))
        return 0;

    struct export_reader r = {.out = run->out, .p = p};
    struct json_value results = json_member(&document, hyperfine ? "results" : "benchmarks");
    for (struct json_walk walk = json_walk(&results); json_step(&walk, NULL, &result);) {
        if (hyperfine)
            read_hyperfine(&r, &result);
        else
            read_google(&r, &result);
    }
    if (!r.rows)
        warning(1, "%s: holds no single measurements, and means alone cannot be ranked", p->in.name);

    buf_free(&r.scratch);
    buf_free(&r.variant);
    map_free(&r.commands);
    return 0;
}

static int detect(struct profile *p, bool named)
{
    (void)named;
    struct str head = str_trim(input_window(&p->in));
    if (!str_starts(head, "{") || str_find(head, "\"traceEvents\""))
        return 0;

    bool hyperfine = str_find(head, "\"results\"") && str_find(head, "\"command\"");
    bool google = str_find(head, "\"benchmarks\"") &&
                  (str_find(head, "\"context\"") || str_find(head, "\"real_time\""));
    return hyperfine || google;
}

const struct format benchmarks_format = {
    .name = "benchmarks", .content = HOLDS_TABLE, .detect = detect, .read = read_export};
