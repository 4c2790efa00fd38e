#include "write/hang_text.h"

#include "base/sort.h"

/* What fits on a screen. */
enum { MAX_CULPRITS = 4, MAX_WAITERS = 8, MAX_LISTED_RANKS = 16 };

SORT_DEFINE(sort_waiters, struct hang_waiters, a->for_culprit && !b->for_culprit)

bool is_hang_finding(const struct record *r)
{
    return record_is(r, "finding") && str_is(record_field(r, "cause")->text, "hang");
}

static uint32_t name_of(struct hang_text *text, struct record *r, const char *field)
{
    return record_name(r, record_field(r, field), &text->names);
}

static void add_culprit(struct hang_text *text, struct record *r)
{
    struct hang_culprit culprit = {.rank = record_int(r, F_rank)};
    culprit.how = name_of(text, r, "how");
    culprit.summary = name_of(text, r, "summary");
    culprit.site = name_of(text, r, "site");
    culprit.waiting_site = name_of(text, r, "waiting_site");
    culprit.advice = name_of(text, r, "advice");
    vec_push(&text->culprits, culprit);

    if (culprit.rank != NONE)
        *map_at(&text->named, KEY(culprit.rank)) = true;
}

static struct str purpose_of(struct record *r)
{
    struct str description = record_text(r, record_field(r, "group_desc"));
    return str_is(description, "undefined") ? STR("") : description;
}

/* Such as "all_reduce #7 of group 3 (DATA_PARALLEL_GROUP)". */
static uint32_t name_call(struct hang_text *text, struct record *r)
{
    struct buf call = {0};
    struct str operation = record_text(r, record_get(r, F_operation));
    buf_add(&call, operation.n ? operation : STR("call"));

    int64_t seq = record_int(r, F_seq);
    if (seq != NONE)
        buf_printf(&call, " #%lld", (long long)seq);
    struct str group = record_text(r, record_get(r, F_group_name));
    if (group.n)
        buf_printf(&call, " of group %.*s", STR_ARG(group));
    struct str purpose = purpose_of(r);
    if (purpose.n)
        buf_printf(&call, " (%.*s)", STR_ARG(purpose));

    uint32_t name = name_add(&text->names, buf_str(&call));
    buf_free(&call);
    return name;
}

static void add_wait(struct hang_text *text, struct record *r)
{
    if (record_true(record_field(r, "named")))
        return;

    int64_t waits_for = record_int_named(r, "waits_for");
    uint32_t call = name_call(text, r), site = name_of(text, r, "site");
    struct hang_waiters *waiters = map_at(&text->waiters, KEY(waits_for, call, site));
    waiters->waits_for = waits_for;
    waiters->call = call;
    waiters->site = site;
    waiters->operation = name_of(text, r, "operation");
    waiters->purpose = name_add(&text->names, purpose_of(r));
    vec_push(&waiters->ranks, record_rank(r));
}

void hang_text_add(struct hang_text *text, struct record *r)
{
    if (is_hang_finding(r))
        add_culprit(text, r);
    else if (record_is(r, "hang_wait"))
        add_wait(text, r);
    else if (record_is(r, "hang_summary"))
        text->headline = name_of(text, r, "headline");
}

void hang_text_sort(struct hang_text *text)
{
    for (size_t i = 0; i < text->waiters.n; i++) {
        struct hang_waiters *waiters = &text->waiters.v[i];
        waiters->for_culprit = map_find(&text->named, KEY(waiters->waits_for)) != NULL;
        sort_ints(waiters->ranks.v, waiters->ranks.n);
    }
    sort_waiters(text->waiters.v, text->waiters.n);
}

static void describe_culprit(const struct hang_text *text, size_t index, document *d)
{
    const struct hang_culprit *culprit = &text->culprits.v[index];
    const struct intern *names = &text->names;
    char *label = xprintf("%zu", index + 1);
    document_printf(d, BLOCK_STEP, label, "%.*s (%.*s)", STR_ARG(name_text(names, culprit->summary)),
                    STR_ARG(name_text(names, culprit->how)));
    xfree(label);

    if (culprit->site)
        document_add(d, BLOCK_DETAIL, "Where", name_text(names, culprit->site))->text_type = TEXT_PATH;
    if (culprit->waiting_site && culprit->waiting_site != culprit->site)
        document_add(d, BLOCK_DETAIL, "Peers", name_text(names, culprit->waiting_site))->text_type =
            TEXT_PATH;
    if (culprit->advice)
        document_add(d, BLOCK_DETAIL, "Do", name_text(names, culprit->advice));
}

static void describe_waiters(const struct hang_text *text, const struct hang_waiters *waiters, document *d)
{
    struct buf line = {0};
    size_t count = waiters->ranks.n, listed = MIN(count, (size_t)MAX_LISTED_RANKS);

    buf_text(&line, count > 1 ? "Ranks " : "Rank ");
    buf_ranges(&line, waiters->ranks.v, listed);
    if (listed < count)
        buf_printf(&line, " and %zu more", count - listed);
    buf_text(&line, count > 1 ? " wait" : " waits");
    if (waiters->waits_for != NONE)
        buf_printf(&line, " for rank %lld", (long long)waiters->waits_for);
    buf_printf(&line, " in %.*s.", STR_ARG(name_text(&text->names, waiters->call)));

    document_add(d, BLOCK_NOTE, "", buf_str(&line));
    buf_free(&line);
}

void hang_text_describe(struct hang_text *text, document *d)
{
    if (text->headline) {
        document_add(d, BLOCK_TEXT, "", name_text(&text->names, text->headline));
        document_break(d);
    }

    for (size_t i = 0; i < MIN(text->culprits.n, (size_t)MAX_CULPRITS); i++)
        describe_culprit(text, i, d);
    if (text->culprits.n > MAX_CULPRITS)
        document_printf(d, BLOCK_TEXT, "", "And %zu more, in the finding records.",
                        text->culprits.n - MAX_CULPRITS);
    if (!text->waiters.n)
        return;

    hang_text_sort(text);
    document_break(d);
    document_add(d, BLOCK_TEXT, "", STR("Who waits for whom:"));
    for (size_t i = 0; i < MIN(text->waiters.n, (size_t)MAX_WAITERS); i++)
        describe_waiters(text, &text->waiters.v[i], d);
    if (text->waiters.n > MAX_WAITERS)
        document_printf(d, BLOCK_NOTE, "", "And %zu more, in the hang_wait records.",
                        text->waiters.n - MAX_WAITERS);
}
