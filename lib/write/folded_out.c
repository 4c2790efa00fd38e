/* Folded stacks for flame graphs, weighted in nanoseconds. A host thread's stacks are its nested spans;
 * device work stands under the Python line and the operator that launched it. */
#include <inttypes.h>

#include "base/nest.h"
#include "load/from_records.h"
#include "write/export.h"
#include "write/terminal.h"

struct stack {
    int64_t below; /* its index among the `stacks`, or NONE */
    uint32_t name; /* of its top frame */
    int64_t own_time;
};

struct folding {
    struct job job;
    MAP(struct stack) stacks; /* by `below` and `name` */
};

/* A thread whose own times are being added up. */
struct thread_pass {
    struct folding *folding;
    const nest *spans;
    int64_t *stack_of; /* by index among the spans */
};

/* The index of the stack that has `name` on top of `below`. Name 0 adds no frame. */
static int64_t push(struct folding *f, int64_t below, uint32_t name)
{
    if (!name)
        return below;

    struct stack *stack = map_at(&f->stacks, KEY(below, name));
    stack->below = below;
    stack->name = name;
    return stack - f->stacks.v;
}

static int64_t push_text(struct folding *f, int64_t below, const char *text)
{
    return push(f, below, name_add(&f->job.names, str_of(text)));
}

static void add_own_time(void *context, const struct nested *span, int64_t start, int64_t end)
{
    struct thread_pass *pass = context;
    int64_t stack = pass->stack_of[span - pass->spans->v];
    pass->folding->stacks.v[stack].own_time += end - start;
}

static void fold_thread(struct folding *f, nest *spans, int64_t root)
{
    struct thread_pass pass = {.folding = f, .spans = spans, .stack_of = xcalloc(spans->n, sizeof(int64_t))};

    nest_build(spans);
    vec_each (span, spans) {
        int64_t below = span->outer ? pass.stack_of[span->outer - 1] : root;
        pass.stack_of[span - spans->v] = push(f, below, span->item);
    }

    nest_own_times(spans, add_own_time, &pass);
    xfree(pass.stack_of);
}

/* Steps are left out, so that the stacks of all steps merge. */
static void fold_host(struct folding *f, const struct rank *rank, int64_t host)
{
    nest *threads = xcalloc(rank->threads.n, sizeof *threads);
    vec_each (span, &rank->host)
        if (span->kind != KIND_STEP)
            nest_add(&threads[span->thread], span->ts, span->dur, span->name);

    for (size_t i = 0; i < rank->threads.n; i++) {
        fold_thread(f, &threads[i], push(f, host, rank->threads.v[i]));
        vec_free(&threads[i]);
    }
    xfree(threads);
}

static void fold_device(struct folding *f, const struct rank *rank, int64_t device)
{
    vec_each (work, &rank->work) {
        int64_t stack = push(f, device, work->site);
        stack = push(f, stack, work->op);
        stack = push(f, stack, lasting_name(work));
        f->stacks.v[stack].own_time += work->dur;
    }
}

static void fold_rank(struct folding *f, const struct rank *rank)
{
    char *label = xprintf("rank %" PRId64, rank->rank);
    int64_t root = push_text(f, NONE, label);
    xfree(label);

    fold_host(f, rank, push_text(f, root, "host"));
    fold_device(f, rank, push_text(f, root, "device"));
}

/* A semicolon would start another frame. */
static void put_frame(struct buf *out, struct str name)
{
    struct str part;
    while (str_split(&name, ";", &part)) {
        text_add(out, part, SIZE_MAX);
        if (name.p)
            buf_char(out, ':');
    }
}

static void put_stack(const struct folding *f, const struct stack *top, struct buf *out)
{
    id_vec names = {0};
    for (int64_t index = top - f->stacks.v; index != NONE; index = f->stacks.v[index].below)
        vec_push(&names, f->stacks.v[index].name);

    while (names.n) {
        put_frame(out, job_text(&f->job, names.v[--names.n]));
        buf_char(out, names.n ? ';' : ' ');
    }
    buf_printf(out, "%" PRId64 "\n", top->own_time);
    vec_free(&names);
}

static int take(struct export *e, struct record *r)
{
    struct folding *f = export_state(e, sizeof *f);
    f->job.wants = WANT_WORK | WANT_HOST;
    return job_add_record(&f->job, r);
}

static int finish(struct export *e)
{
    struct folding *f = e->state;
    if (!f)
        return 0;

    job_finish(&f->job);
    vec_each (rank, &f->job.ranks)
        fold_rank(f, rank);

    bool wrote = false;
    vec_each (stack, &f->stacks) {
        if (stack->own_time > 0) {
            put_stack(f, stack, e->out);
            wrote = true;
        }
    }
    return wrote;
}

const struct exporter folded_exporter = {.name = "folded", .take = take, .finish = finish, .needs = "spans"};
