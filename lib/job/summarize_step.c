#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/gzip.h"
#include "base/message.h"
#include "base/thread.h"
#include "cli/peak_options.h"
#include "cli/read_options.h"
#include "job/steps.h"
#include "job/summarize_unit.h"
#include "job/workers.h"
#include "record/put.h"

/* Login nodes are shared, and one rank's reading gains nothing from more threads. */
enum { MAX_JOBS_BY_DEFAULT = 16, MAX_THREADS = 8 };
enum { BUFFER_SIZE = 256 << 10 };
/* Up to this many bytes of bulky records stay in the summary, since a file of their own would cost more. */
enum { MAX_INLINE_BULK = 32 << 10 };

/* After the fork, each worker has its own. */
struct summarizer {
    struct outdir *out;
    const name_list *names;
    size_t memory; /* each worker's budget */

    struct buf key;
    struct buf applied; /* the words that `reading` was made from; the option table points into them */
    struct reading reading;
    struct buf scratch, drafts[SUMMARY_PARTS];
};

/* Sets an option from a word of read_options_store, such as --salvage or --tick-mhz=100. */
static void set_option(const struct option_row *row, struct str words)
{
    const char *value = NULL;
    for (const char *word = words.p; word < words.p + words.n; word += strlen(word) + 1) {
        const char *end = strchrnul(word, '=');
        if (str_starts(str_of(word), "--") && str_is(str_between(word + 2, end), row->name))
            value = *end ? end + 1 : end;
    }

    if (row->flag)
        *row->flag = value != NULL;
    if (row->text)
        *row->text = value;
    if (row->real && !parse_double(str_of(value), row->real))
        *row->real = 0;
}

/* As a rule all units have the same options, and the patterns are compiled once. */
static void apply_options(struct summarizer *s, struct str words)
{
    if (s->applied.p && str_equal(buf_str(&s->applied), words))
        return;

    s->applied.n = 0;
    buf_add(&s->applied, words);
    for (const struct option_row *row = read_options; row->name; row++)
        set_option(row, buf_str(&s->applied));
    for (const struct option_row *row = peak_options; row->name; row++)
        set_option(row, buf_str(&s->applied));
    read_options_apply(&s->reading);
}

static int load_unit(struct summarizer *s, const char *name, struct job_options *planned, struct unit *unit)
{
    char *job = unit_file(name, "job");
    struct str words;

    int status = outdir_read(s->out, job, &s->key);
    if (!status && (key_split(buf_str(&s->key), planned, &words) || unit_load(unit, words)))
        status = fail("%s/%s: %s", s->out->path, job, failure());
    xfree(job);
    return status;
}

/* A draft's name is its buffer's name, and hidden, so that what a killed worker leaves is never published.
 * The buffer is kept from one unit to the next, and so is a gzip file that was not used. */
static int open_draft(struct summarizer *s, enum summary_part part)
{
    struct buf *draft = &s->drafts[part];
    if (draft->sink)
        return 0;
    if (!draft->name) {
        char *path = xprintf("%s/.%d.%s", s->out->draft, getpid(), summary_extensions[part]);
        *draft = buf_on_file(-1, path, BUFFER_SIZE);
    }

    draft->cap = BUFFER_SIZE; /* an earlier unit may have enlarged it, which would change the gzip bytes */
    draft->fd = open(draft->name, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (draft->fd < 0)
        return fail_errno(draft->name);

    if (part != PART_SUMMARY)
        gzip_begin(draft);
    return 0;
}

/* Fills in `file`, whose name it must have. */
static int end_draft(struct summarizer *s, enum summary_part part, struct whole_file *file)
{
    struct buf *draft = &s->drafts[part];
    int status = part == PART_SUMMARY ? buf_flush(draft) : gzip_end(draft);
    if (draft->error)
        fail("%s/%s: %s", s->out->path, file->name, strerror(draft->error));

    file->from = (char *)draft->name;
    if (!status)
        status = fingerprint_open_file(draft->fd, draft->name, &file->print);
    if (close(draft->fd) && !status)
        status = fail_errno(draft->name);
    return status;
}

static int write_unit_file(struct outdir *out, const char *name, const char *extension, struct str content)
{
    char *file = unit_file(name, extension);
    int status = outdir_write(out, file, content);
    xfree(file);
    return status;
}

/* Makes way for a unit's new summary. There is nothing to remove unless a user asks for a unit again. */
static int clear_unit(struct outdir *out, const char *name)
{
    name_list files = {0};
    for (enum summary_part part = 0; part < SUMMARY_PARTS; part++)
        if (unit_has(out, name, summary_extensions[part]))
            vec_push(&files, unit_file(name, summary_extensions[part]));
    if (unit_has(out, name, "failed"))
        vec_push(&files, unit_file(name, "failed"));

    int status = 0;
    for (size_t i = 0; i < files.n && !status; i++)
        status = outdir_check(out, files.v[i]);
    for (size_t i = 0; i < files.n && !status; i++)
        status = outdir_remove(out, files.v[i]);

    name_list_free(&files);
    return status;
}

static int open_drafts(struct summarizer *s)
{
    if (!s->scratch.name) {
        int fd = file_scratch(s->out->draft);
        if (fd < 0)
            return -1;
        s->scratch = buf_on_file(fd, s->out->draft, BUFFER_SIZE);
    }

    for (enum summary_part part = 0; part < SUMMARY_PARTS; part++)
        if (open_draft(s, part))
            return -1;
    return 0;
}

/* A stream reads the file that this record names in its place. */
static void put_bulk_record(struct buf *summary, const struct unit *unit, const struct whole_file *bulk)
{
    put_begin(summary, "bulk", unit->rank < 0 ? NONE : unit->rank);
    put_text(summary, "bulk_file", path_base(bulk->name));
    put_int(summary, "crc32", bulk->print.crc);
    put_end(summary);
}

/* Moves the bulky records to the end of the summary if they are few. Returns whether it did. */
static bool inline_bulk(struct summarizer *s)
{
    struct buf *bulk = &s->drafts[PART_BULK];
    if (!gzip_is_unused(bulk) || bulk->n > MAX_INLINE_BULK)
        return false;

    buf_add(&s->drafts[PART_SUMMARY], (struct str){bulk->p, bulk->n});
    bulk->n = 0;
    return true;
}

/* The summary appears last, since it is what says that the unit is done. */
static int keep_drafts(struct summarizer *s, const char *name, const struct unit *unit)
{
    static const enum summary_part order[] = {PART_TIMELINE, PART_BULK, PART_SUMMARY};
    struct whole_file files[COUNT_OF(order)] = {0};
    size_t count = 0;
    int status = 0;

    for (size_t i = 0; i < COUNT_OF(order) && !status; i++) {
        if (order[i] == PART_BULK && inline_bulk(s))
            continue;

        struct whole_file *file = &files[count++];
        file->name = unit_file(name, summary_extensions[order[i]]);
        status = end_draft(s, order[i], file);
        if (order[i] == PART_BULK)
            put_bulk_record(&s->drafts[PART_SUMMARY], unit, file);
    }
    if (!status)
        status = outdir_move_in(s->out, files, count);

    for (size_t i = 0; i < count; i++)
        xfree(files[i].name);
    return status;
}

static enum task_result write_summary(struct summarizer *s, const char *name, struct unit *unit, bool strict)
{
    struct unit_outcome outcome;
    size_t warnings_before = warnings_total();
    if (open_drafts(s) || unit_summarize(unit, &s->reading, &s->scratch, &s->drafts[PART_SUMMARY],
                                         &s->drafts[PART_BULK], &s->drafts[PART_TIMELINE], &outcome))
        return TASK_FATAL;

    warnings_show();
    if (outcome.whole && !outcome.has_work)
        say("%s: no device work in the input: it has no compute or comm span", unit->files.v->path);

    bool failed = !outcome.whole || (strict && warnings_total() > warnings_before);
    if (failed && write_unit_file(s->out, name, "failed", str_of(outcome.whole ? FAILED_WARNINGS "\n" : "")))
        return TASK_FATAL;
    if (keep_drafts(s, name, unit))
        return TASK_FATAL;
    return failed ? TASK_FAILED : TASK_DONE;
}

static enum task_result run_task(void *context, size_t task)
{
    struct summarizer *s = context;
    const char *name = s->names->v[task];
    struct job_options planned;
    struct unit unit = {0};
    enum task_result result = TASK_FAILED;

    memory_set_budget(s->memory);
    if (load_unit(s, name, &planned, &unit) || clear_unit(s->out, name)) {
        say("%s", failure());
    } else {
        apply_options(s, planned.reading);
        result = write_summary(s, name, &unit, planned.strict);
    }

    unit_free(&unit);
    return result;
}

/* Running out of memory is the one error with which the library ends a process itself, and it says so. */
static struct left_out explain_loss(const struct unit *unit, int status)
{
    const struct profile *first = unit->files.v;
    struct left_out loss = {.path = xstrdup(first->path),
                            .format = first->format->name,
                            .rank = unit->rank,
                            .cause = LEFT_WORKER_DIED};

    if (WIFEXITED(status) && WEXITSTATUS(status) == 1) {
        loss.cause = LEFT_OUT_OF_MEMORY;
        loss.problem =
            xprintf("%s: out of memory; allow more, or read fewer ranks at a time with -j", first->path);
    } else if (WIFEXITED(status)) {
        loss.problem = xprintf("%s: its worker ended with status %d", first->path, WEXITSTATUS(status));
    } else if (WTERMSIG(status) == SIGKILL) {
        loss.problem =
            xprintf("%s: its worker was killed, as the system does when memory runs out; if so, allow "
                    "more, or read fewer ranks at a time with -j",
                    first->path);
    } else {
        loss.problem =
            xprintf("%s: its worker ended with a signal: %s", first->path, strsignal(WTERMSIG(status)));
    }
    return loss;
}

/* The unit's summary is then one `source` record, with the cause. */
static int note_lost_task(void *context, size_t task, int ending)
{
    struct summarizer *s = context;
    const char *name = s->names->v[task];
    struct job_options planned;
    struct unit unit = {0};
    if (load_unit(s, name, &planned, &unit)) {
        unit_free(&unit);
        return -1;
    }

    struct left_out loss = explain_loss(&unit, ending);
    struct buf record = {0};
    put_left_out(&record, &loss);
    if (loss.cause != LEFT_OUT_OF_MEMORY)
        say("%s", loss.problem);

    bool failed = clear_unit(s->out, name) || write_unit_file(s->out, name, "failed", STR("")) ||
                  write_unit_file(s->out, name, "ndjson", buf_str(&record));
    buf_free(&record);
    left_out_free(&loss);
    unit_free(&unit);
    return failed ? -1 : 0;
}

static size_t count_jobs(const struct job_options *options)
{
    cpu_set_t cores;
    if (options->jobs)
        return (size_t)options->jobs;
    if (sched_getaffinity(0, sizeof cores, &cores))
        return MAX_JOBS_BY_DEFAULT; /* more cores than the set can hold */
    return (size_t)MIN(CPU_COUNT(&cores), MAX_JOBS_BY_DEFAULT);
}

enum step_result step_summarize(struct outdir *out, const struct job_options *options, const name_list *names)
{
    if (!names->n)
        return STEP_DONE;
    if (outdir_begin_changes(out))
        return STEP_FAILED;

    /* With fewer units than jobs, each gets threads. */
    size_t jobs = count_jobs(options), workers = MIN(jobs, names->n);
    thread_limit = (int64_t)MIN(jobs / workers, (size_t)MAX_THREADS);

    struct summarizer s = {
        .out = out, .names = names, .memory = (size_t)(options->memory ? options->memory : DEFAULT_MEMORY)};
    int status = workers_run(&(struct work){
        .tasks = names->n, .workers = workers, .context = &s, .run = run_task, .lost = note_lost_task});
    buf_free(&s.key);

    if (status < 0)
        return STEP_FAILED;
    return status ? STEP_INCOMPLETE : STEP_DONE;
}
