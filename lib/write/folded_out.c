/* Folded stacks for flame graphs, weighted in nanoseconds. A host thread's stacks are its nested spans;
 * device work stands under the Python line and the operator that launched it. */
#include "base/nest.h"
#include "model/from_records.h"
#include "write/export.h"
#include "write/terminal.h"

struct folder {
    struct job job;
    MAP(int64_t) stacks; /* by the stack below (from 1; 0 for none) and a name: its own time */
    const nest *thread;
    int64_t *stack_at; /* by place in `thread` */
};

static int64_t push(struct folder *f, int64_t below, uint32_t name)
{
    const int64_t *stack = name ? map_at(&f->stacks, KEY(below, name)) : NULL;
    return stack ? stack - f->stacks.v + 1 : below;
}

static int64_t push_text(struct folder *f, int64_t below, const char *text)
{
    return push(f, below, name_add(&f->job.names, str_of(text)));
}

static void add_own_time(void *context, const struct nested *span, int64_t start, int64_t end)
{
    struct folder *f = context;
    f->stacks.v[f->stack_at[span - f->thread->v] - 1] += end - start;
}

static void fold_thread(struct folder *f, nest *thread, int64_t root)
{
    nest_build(thread);
    f->thread = thread;
    f->stack_at = xcalloc(thread->n, sizeof *f->stack_at);
    vec_each (span, thread)
        f->stack_at[span - thread->v] =
            push(f, span->outer ? f->stack_at[span->outer - 1] : root, span->item);
    nest_own_times(thread, add_own_time, f);
    free(f->stack_at);
    vec_free(thread);
}

/* Steps are left out, so that the stacks of all steps merge. */
static void fold_rank(struct folder *f, const struct rank *rank)
{
    nest *threads = xcalloc(rank->threads.n, sizeof *threads);
    char *label = xprintf("rank %lld", (long long)rank->rank);
    int64_t root = push_text(f, 0, label), device = push_text(f, root, "device");
    vec_each (span, &rank->host)
        if (span->kind != KIND_STEP)
            nest_add(&threads[span->thread], span->ts, span->dur, span->name);
    for (size_t i = 0; i < rank->threads.n; i++)
        fold_thread(f, &threads[i], push(f, push_text(f, root, "host"), rank->threads.v[i]));
    vec_each (work, &rank->work) {
        int64_t stack = push(f, push(f, push(f, device, work->site), work->op), lasting_name(work));
        f->stacks.v[stack - 1] += work->dur;
    }
    free(threads);
    free(label);
}

/* A semicolon would start another frame. */
static void put_stack(const struct folder *f, int64_t stack, struct buf *out)
{
    id_vec names = {0};
    for (; stack; stack = map_ints(&f->stacks, &f->stacks.v[stack - 1])[0])
        vec_push(&names, (uint32_t)map_ints(&f->stacks, &f->stacks.v[stack - 1])[1]);
    for (size_t i = names.n; i--;) {
        struct str rest = job_text(&f->job, names.v[i]), part;
        while (str_split(&rest, ";", &part)) {
            text_add(out, part, SIZE_MAX);
            buf_text(out, rest.p ? ":" : i ? ";" : " ");
        }
    }
    vec_free(&names);
}

static int take(struct export *e, struct record *r)
{
    struct folder *f = e->state ? e->state : (e->state = xcalloc(1, sizeof *f));
    f->job.wants = WANT_WORK | WANT_HOST;
    return job_add_record(&f->job, r);
}

static int finish(struct export *e)
{
    struct folder *f = e->state;
    int wrote = 0;
    if (!f)
        return 0;
    job_finish(&f->job);
    vec_each (rank, &f->job.ranks)
        fold_rank(f, rank);
    vec_each (time, &f->stacks) {
        if (*time <= 0)
            continue;
        put_stack(f, time - f->stacks.v + 1, e->out);
        buf_printf(e->out, "%lld\n", (long long)*time);
        wrote = 1;
    }
    return wrote;
}

const struct exporter folded_exporter = {"folded", take, finish, NULL, "spans"};
