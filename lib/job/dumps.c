#include "job/dumps.h"

#include "base/in_order.h"
#include "base/message.h"
#include "base/thread.h"
#include "discover/unit.h"
#include "job/dump_verdict.h"
#include "job/steps.h"

/* One file, between the thread that reads it and the one that judges. */
struct loaded_dump {
    struct dump dump;
    struct intern names; /* its own, so that threads share nothing */
    struct buf source;   /* its record */
};

struct dump_reading {
    struct unit all;
    struct loaded_dump **loaded; /* by file */
    struct dump_verdict verdict;
    struct buf *records;
    int_vec *failed;
    bool are_alone;
};

static int take_lines(struct loaded_dump *loaded, struct buf *text)
{
    struct record record = {0};
    int status = 0;
    pad_for_parsing(text);

    for (struct str rest = buf_str(text), line; !status && str_split(&rest, "\n", &line);) {
        if (!line.n)
            continue;
        status = record_parse(&record, line) ? -1 : dump_take(&loaded->dump, &record, &loaded->names);
        if (!status && record_is(&record, "source"))
            buf_printf(&loaded->source, "%.*s\n", STR_ARG(line));
    }

    record_free(&record);
    return status;
}

static int load_dump(struct loaded_dump *loaded, struct profile *file)
{
    struct buf text = {0};
    struct reading reading = {.out = &text, .epoch = NONE, .keep = KEEP_ALL, .notes_left_out = true};
    int status = profile_read(&reading, file) ? -1 : take_lines(loaded, &text);
    buf_free(&text);
    return status;
}

/* The rank did leave a dump, so it must not look like one that left none. */
static void mark_unreadable(struct loaded_dump *loaded, const struct profile *file)
{
    char *problem = xstrdup(failure());
    dump_free(&loaded->dump);
    loaded->dump = (struct dump){.rank = file->rank, .path = name_add(&loaded->names, str_of(file->path))};
    loaded->dump.problem = name_add(&loaded->names, str_of(problem));

    loaded->source.n = 0;
    put_left_out(&loaded->source, &(struct left_out){.path = file->path,
                                                     .format = DUMP_FORMAT,
                                                     .rank = file->rank,
                                                     .cause = LEFT_UNREADABLE,
                                                     .problem = problem});
    xfree(problem);
}

static void prepare(void *context, size_t index, size_t thread)
{
    (void)thread;
    struct dump_reading *r = context;
    struct loaded_dump *loaded = r->loaded[index] = xcalloc(1, sizeof *loaded);
    if (load_dump(loaded, &r->all.files.v[index]))
        mark_unreadable(loaded, &r->all.files.v[index]);
}

static void renumber_call(struct dump_call *call, const uint32_t *ids)
{
    uint32_t *names[] = {&call->group,       &call->group_desc,   &call->backend,      &call->operation,
                         &call->input_sizes, &call->output_sizes, &call->input_dtypes, &call->output_dtypes,
                         &call->site,        &call->thread};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        *names[i] = ids[*names[i]];
}

/* Makes the dump's texts numbers among `shared`. */
static void renumber(struct loaded_dump *loaded, struct intern *shared)
{
    struct dump *dump = &loaded->dump;
    uint32_t *ids = xcalloc(loaded->names.items.n + 1, sizeof *ids);
    for (uint32_t id = 1; id < loaded->names.items.n; id++)
        ids[id] = name_add(shared, name_text(&loaded->names, id));

    dump->path = ids[dump->path];
    dump->problem = ids[dump->problem];
    vec_each (call, &dump->calls)
        renumber_call(call, ids);
    vec_each (group, &dump->groups)
        *group = (struct dump_group){ids[group->name], ids[group->desc], ids[group->ranks]};
    vec_each (status, &dump->statuses)
        status->group = ids[status->group];
    xfree(ids);
}

static bool finish(void *context, size_t index)
{
    struct dump_reading *r = context;
    if (!r->loaded[index])
        prepare(r, index, 0);

    struct loaded_dump *loaded = r->loaded[index];
    if (loaded->dump.problem) {
        say("%s", name_text(&loaded->names, loaded->dump.problem).p);
        vec_push(r->failed, loaded->dump.rank);
    }

    renumber(loaded, &r->verdict.names);
    dump_verdict_add(&r->verdict, &loaded->dump);
    if (r->are_alone)
        buf_add(r->records, buf_str(&loaded->source));

    dump_free(&loaded->dump);
    intern_free(&loaded->names);
    buf_free(&loaded->source);
    xfree(loaded);
    return true;
}

static int load_plan(const struct outdir *out, struct unit *all)
{
    struct buf words = {0};
    int status = outdir_read(out, DUMPS_FILE, &words);
    if (!status && unit_load(all, buf_str(&words)))
        status = fail("%s/%s: %s", out->path, DUMPS_FILE, failure());
    buf_free(&words);
    return status;
}

int dumps_judge(const struct outdir *out, bool are_alone, struct buf *records, int_vec *failed)
{
    struct dump_reading r = {.records = records, .failed = failed, .are_alone = are_alone};
    if (load_plan(out, &r.all)) {
        unit_free(&r.all);
        return -1;
    }

    size_t count = r.all.files.n, failed_before = failed->n;
    r.loaded = xcalloc(count, sizeof(struct loaded_dump *));
    dump_verdict_init(&r.verdict);
    work_in_order(&(struct ordered_work){
        .parts = count, .threads = thread_count(), .context = &r, .prepare = prepare, .finish = finish});
    unit_free(&r.all);
    xfree(r.loaded);

    dump_verdict_finish(&r.verdict, are_alone, records);
    return are_alone && failed->n - failed_before == count ? fail("no rank could be read") : 0;
}
