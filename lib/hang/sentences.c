/* The words of the verdict on a hang. */
#include "base/buf.h"
#include "base/sort.h"
#include "hang/state.h"

/* A longer list of ranks is cut short; the finding's fields have it whole. */
enum { MAX_LISTED_RANKS = 32 };

static char *finish(struct buf *b)
{
    char *text = str_copy(buf_str(b));
    buf_free(b);
    return text;
}

static void put_ranks(struct buf *b, const int_vec *ranks, bool capital)
{
    bool one_range = ranks->n && *vec_last(ranks) - ranks->v[0] == (int64_t)ranks->n - 1;
    size_t listed = one_range ? ranks->n : MIN(ranks->n, MAX_LISTED_RANKS);

    buf_printf(b, "%s%s ", capital ? "Rank" : "rank", ranks->n == 1 ? "" : "s");
    buf_ranges(b, ranks->v, listed);
    if (listed < ranks->n)
        buf_printf(b, " and %zu more", ranks->n - listed);
}

static void put_call(struct buf *b, const struct hang *hang, const struct hang_call *call)
{
    struct str description = name_text(hang->names, call->description);

    buf_add(b, call->op ? name_text(hang->names, call->op) : STR("call"));
    if (call->seq != NONE)
        buf_printf(b, " #%lld", (long long)call->seq);
    buf_printf(b, " of group %.*s", STR_ARG(name_text(hang->names, call->group)));
    if (description.n && !str_is(description, "undefined"))
        buf_printf(b, " (%.*s)", STR_ARG(description));
    if (call->site)
        buf_printf(b, " at %.*s", STR_ARG(name_text(hang->names, call->site)));
}

/* With its sizes and types where those are what differs from the other call. */
static void put_differing_call(struct buf *b, const struct hang *hang, const struct call *call,
                               const struct call *other)
{
    put_call(b, hang, &call->id);
    if (other && other->id.op == call->id.op && !hang_same_call(call, other))
        buf_printf(b, " with sizes %.*s and types %.*s", STR_ARG(name_text(hang->names, call->sizes)),
                   STR_ARG(name_text(hang->names, call->dtypes)));
}

static void put_waiting(struct buf *b, const struct hang *hang, const struct hang_finding *f)
{
    if (!f->waiting.n)
        return;

    if (b->n)
        buf_char(b, ' ');
    put_ranks(b, &f->waiting, true);
    buf_text(b, f->waiting.n == 1 ? " waits in " : " wait in ");
    put_call(b, hang, &f->waited_in);

    /* A shorter time says only how far the host ran ahead of the device. */
    if (f->waited >= 1000000000)
        buf_printf(b, ", for at least %lld s", (long long)(f->waited / 1000000000));

    const struct rank *first = &hang->ranks.v[f->waiting.v[0]];
    if (first->open.n && first->open.v[0].timeout > 0)
        buf_printf(b, "; that call times out after %g s", (double)first->open.v[0].timeout / 1e9);
    buf_char(b, '.');
}

static void conclude(struct buf *b, const struct hang *hang, struct hang_finding *f, const char *advice)
{
    put_waiting(b, hang, f);
    f->text = finish(b);
    f->advice = xstrdup(advice);
}

void say_never_called(const struct hang *hang, struct hang_finding *f)
{
    const struct call *last = &hang->ranks.v[f->rank].last;
    struct buf b = {0};

    buf_printf(&b,
               "Rank %lld finished every call that it began, and never made the one that its peers wait in.",
               (long long)f->rank);
    if (last->id.op) {
        buf_text(&b, " Its last call was ");
        put_call(&b, hang, &last->id);
        buf_char(&b, '.');
    }
    conclude(
        &b, hang, f,
        "Look at what its host does after its last call: take its stack with py-spy dump, and read its log. "
        "Usual causes are a data loader, a lock, file I/O, or a branch that only this rank took.");
}

void say_stopped(const struct hang *hang, struct hang_finding *f, const struct call *own)
{
    struct buf b = {0};

    buf_printf(&b, "Rank %lld never finished ", (long long)f->rank);
    put_call(&b, hang, &own->id);
    buf_text(&b, ", which its peers have finished.");
    conclude(
        &b, hang, f,
        "Check its device: look for a device error in its log and for Xid errors in its host's dmesg. If the "
        "same device stops again, take its host out of the job.");
}

void say_no_dump(const struct hang *hang, struct hang_finding *f)
{
    struct buf b = {0};

    buf_printf(&b, "Rank %lld is waited for, and left %s.", (long long)f->rank,
               hang->ranks.v[f->rank].unreadable ? "a dump that cannot be read" : "no dump");
    conclude(&b, hang, f,
             "See whether its process is alive. Its log and its host's dmesg will show a crash, a kill for "
             "lack of "
             "memory, or a lost host. If its dump was only not copied, add it and run this again.");
}

void say_other_call(const struct hang *hang, struct hang_finding *f, const struct call *own,
                    const struct call *theirs)
{
    struct buf b = {0};

    buf_printf(&b, "Rank %lld called ", (long long)f->rank);
    put_differing_call(&b, hang, own, theirs);
    if (theirs) {
        buf_text(&b, ", where its peers called ");
        struct call without_site = *theirs;
        if (f->waiting.n)
            without_site.id.site = 0;
        put_differing_call(&b, hang, &without_site, own);
        buf_char(&b, '.');
    } else {
        buf_text(&b, ", which most members of the group never made. They have finished all their calls.");
    }
    conclude(&b, hang, f,
             "Make all members of a group issue the same calls in the same order. Look for a branch on the "
             "rank or "
             "on its data, and for an unequal number of batches. TORCH_DISTRIBUTED_DEBUG=DETAIL checks each "
             "call.");
}

void say_network(const struct hang *hang, struct hang_finding *f)
{
    struct buf b = {0};

    buf_text(&b,
             "All ranks of a call have made it, and none has finished it. Either the network has failed, or "
             "the device of one of them stopped just before the call: the dumps look the same for both.");
    conclude(&b, hang, f,
             "Check the links and switches between these ranks' hosts, and the backend's log "
             "(NCCL_DEBUG=WARN). For "
             "a stopped device, look for Xid errors in those hosts' dmesg.");
}

void say_split(const struct hang *hang, struct hang_finding *f, const struct call *a, const struct call *b)
{
    struct buf text = {0};

    buf_text(&text, "The ranks split evenly, so neither side is blamed: ");
    put_ranks(&text, &f->sides[0], false);
    buf_text(&text, " called ");
    put_differing_call(&text, hang, a, b);
    buf_text(&text, ", and ");
    put_ranks(&text, &f->sides[1], false);
    buf_text(&text, " called ");
    put_differing_call(&text, hang, b, a);
    buf_char(&text, '.');

    f->text = finish(&text);
    f->advice = xstrdup(
        "Compare the two calls, and find the branch or the data that sends the sides different ways.");
}

void say_undecided(const struct hang *hang, struct hang_finding *f, const char *why, const int_vec *suspects)
{
    struct buf b = {0};

    put_waiting(&b, hang, f);
    buf_printf(&b, " %s, so no rank is blamed.", why);
    if (suspects->n) {
        buf_text(&b, " Look first at ");
        put_ranks(&b, suspects, false);
        buf_char(&b, '.');
    }

    f->text = finish(&b);
    f->advice =
        xstrdup("Read the ranks' logs for the earliest error. Dumps of all ranks, with their finished calls "
                "and stacks, may decide it.");
}

static void note_ranks(struct hang *hang, const char *before, int_vec *ranks, const char *after)
{
    struct buf b = {0};

    if (!ranks->n)
        return;

    sort_unique(ranks);
    buf_text(&b, before);
    put_ranks(&b, ranks, false);
    buf_text(&b, after);
    vec_push(&hang->verdict.notes, finish(&b));
}

void hang_add_notes(struct hang *hang)
{
    struct hang_verdict *verdict = &hang->verdict;
    int_vec missing = {0}, unwaited = {0}, overrun = {0};

    vec_each (rank, &hang->missing)
        if (!hang->ranks.v[*rank].blamed)
            vec_push(&missing, *rank);
    vec_each (wait, &verdict->waits)
        if (!verdict->findings.n && !hang->outdated.n)
            vec_push(&unwaited, wait->rank);

    vec_each (wait, &verdict->waits)
        if (hang->ranks.v[wait->rank].overrun)
            vec_push(&overrun, wait->rank);

    note_ranks(hang, "The oldest unfinished call has left the ring of ", &overrun,
               ". A larger TORCH_FR_BUFFER_SIZE would keep it.");
    note_ranks(hang, "There is no readable dump of ", &missing, ". That alone is no reason to blame a rank.");
    note_ranks(hang, "There is more than one dump of ", &hang->repeated, ". Only the first was used.");
    note_ranks(hang, "The last call of ", &hang->timed_out,
               " is marked as done, but a member never made it. It is taken to have failed or timed out.");
    note_ranks(hang, "Peers have finished calls that are not yet in the dump of ", &hang->outdated,
               ". The job went on after that dump was taken, so it is no evidence of a hang.");
    note_ranks(hang, "A call is unfinished on ", &unwaited, ", but no other rank waits for it.");

    if (hang->ignored)
        vec_push(&verdict->notes,
                 xprintf("Dumps with no usable rank were left out: %lld.", (long long)hang->ignored));
    if (verdict->findings.n)
        vec_push(
            &verdict->notes,
            xstrdup("A dump does not say when it was taken. After a timeout, the wait lasted as long as the "
                    "timeout. If you asked a live job for the dumps, take a second set: in a hang it is the "
                    "same."));
    vec_free(&missing);
    vec_free(&unwaited);
    vec_free(&overrun);
}
