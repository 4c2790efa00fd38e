#include "write/plan_text.h"

#include <ctype.h>
#include <math.h>

#include "base/sort.h"
#include "record/units.h"

/* Of the findings, and of the opportunities. */
enum { MAX_ENTRIES = 6 };
/* An estimate of a smaller share of the step is not worth the reader's time. */
#define MIN_OPPORTUNITY_SHARE 0.03

/* What has been described so far. */
struct progress {
    int64_t fixes;  /* the last one */
    bool has_other; /* than the first fix */
    size_t findings, opportunities;
    size_t more_findings, more_opportunities; /* that were left out */
};

static bool comes_before(const struct plan_entry *a, const struct plan_entry *b)
{
    if (a->is_opportunity != b->is_opportunity)
        return b->is_opportunity;
    return a->fix != NONE && (b->fix == NONE || a->fix < b->fix);
}

SORT_DEFINE(sort_by_fix, struct plan_entry, comes_before(a, b))

static struct str text_of(struct record *r, const char *field)
{
    return record_text(r, record_field(r, field));
}

static void add_entry(struct plan_text *plan, struct record *r, bool is_opportunity)
{
    int64_t rank = record_int(r, F_rank), fix = record_int_named(r, "fix");
    int64_t cause = (int64_t)hash_bytes(text_of(r, "cause")), site = (int64_t)hash_bytes(text_of(r, "site"));
    size_t known = plan->entries.n;
    struct plan_entry *entry =
        map_at(&plan->entries, KEY(cause, site, fix, rank == NONE ? (int64_t)known : NONE));
    if (plan->entries.n == known) {
        vec_push(&entry->other_ranks, rank);
        return;
    }

    plan->has_findings |= !is_opportunity;
    *entry = (struct plan_entry){.is_opportunity = is_opportunity,
                                 .gain_is_bound = record_true(record_field(r, "gain_is_bound")),
                                 .limits_verdict = record_true(record_field(r, "limits_verdict")),
                                 .fix = fix,
                                 .lost = record_real(r, "lost"),
                                 .share = record_real(r, "share"),
                                 .gain = record_real(r, "gain")};

    entry->cause = str_copy(text_of(r, "cause"));
    entry->summary = str_copy(text_of(r, "summary"));
    entry->site = str_copy(text_of(r, "site"));
    entry->caller = str_copy(text_of(r, "caller"));
    entry->op = str_copy(text_of(r, "op"));
    entry->differs = str_copy(text_of(r, "differs"));
    entry->advice = str_copy(text_of(r, "advice"));
    entry->phase = str_copy(text_of(r, "phase"));
    entry->dig = str_copy(text_of(r, "dig"));
}

void plan_text_add(struct plan_text *plan, struct record *r)
{
    if (record_is(r, "finding")) {
        add_entry(plan, r, false);
    } else if (record_is(r, "opportunity")) {
        add_entry(plan, r, true);
    } else if (record_is(r, "job")) {
        plan->wall = record_real(r, "wall");
        plan->after_fixes = record_real(r, "after_fixes");
        plan->after_tuning = record_real(r, "after_tuning");
    }
}

static struct str first_sentence(const char *text)
{
    for (const char *stop = text; (stop = strstr(stop, ". ")); stop++)
        if (isupper((unsigned char)stop[2]))
            return str_between(text, stop + 1);
    return str_of(text);
}

static void add_detail(document *d, const char *label, struct str text, enum text_type type)
{
    if (text.n)
        document_add(d, BLOCK_DETAIL, label, text)->text_type = type;
}

static void add_cost(struct buf *line, const struct plan_entry *entry)
{
    if (!isnan(entry->lost))
        buf_printf(line, "%s, or ", human_time(entry->lost).text);
    buf_printf(line, "%.0f%% of a step", entry->share * 100);
}

/* `lost` is said only where it differs from the gain. For an opportunity it is what the fix gains alone. For
 * a finding it is not: another fault may hide a part of it, or the fix may only move the work. */
static void add_gain(struct buf *line, const struct plan_text *plan, const struct plan_entry *entry,
                     bool is_shared)
{
    if (entry->gain_is_bound)
        buf_text(line, "up to ");
    else if (entry->is_opportunity)
        buf_text(line, "about ");

    buf_printf(line, "%s a step", human_time(entry->gain).text);
    if (plan->wall > 0)
        buf_printf(line, ", or %.0f%%", entry->gain / plan->wall * 100);
    if (is_shared)
        buf_printf(line, ", if all of fix %lld is done", (long long)entry->fix);

    if (isnan(entry->lost) || strcmp(human_time(entry->lost).text, human_time(entry->gain).text) == 0)
        return;
    if (entry->fix > 1)
        buf_text(line, ", after earlier fixes");
    buf_printf(line, "; %s %s", entry->is_opportunity ? "alone" : "the fault costs",
               human_time(entry->lost).text);
}

static bool same_fix(const struct plan_entry *a, const struct plan_entry *b)
{
    return a->fix != NONE && a->fix == b->fix;
}

static void describe_worth(const struct plan_text *plan, const struct plan_entry *entry, document *d)
{
    bool is_shared = (entry > plan->entries.v && same_fix(&entry[-1], entry)) ||
                     (entry < vec_last(&plan->entries) && same_fix(entry, &entry[1]));
    struct buf line = {0};
    const char *label = "Gain";

    if (!isnan(entry->gain)) {
        add_gain(&line, plan, entry, is_shared);
    } else if (!isnan(entry->share)) {
        label = "Cost";
        add_cost(&line, entry);
    } else {
        buf_text(&line, "not estimated");
    }

    if (*entry->phase)
        buf_printf(&line, "; %sin %s steps", entry->is_opportunity ? "most " : "", entry->phase);
    document_printf(d, BLOCK_DETAIL, label, "%s (%s)", buf_str(&line).p, entry->cause);
    buf_free(&line);
}

static void describe_other_ranks(int_vec *ranks, document *d)
{
    struct buf list = {0};
    sort_ints(ranks->v, ranks->n);
    buf_ranges(&list, ranks->v, ranks->n);
    document_printf(d, BLOCK_DETAIL, "Also", "rank%s %s, in the same way", ranks->n > 1 ? "s" : "",
                    buf_str(&list).p);
    buf_free(&list);
}

static void describe_entry(const struct plan_text *plan, struct plan_entry *entry, int64_t number,
                           bool in_short, document *d)
{
    char *label = number == NONE ? xstrdup("") : xprintf("%lld", (long long)number);
    document_add(d, number == NONE ? BLOCK_NOTE : BLOCK_STEP, label,
                 in_short ? first_sentence(entry->summary) : str_of(entry->summary));
    xfree(label);

    if (entry->other_ranks.n)
        describe_other_ranks(&entry->other_ranks, d);
    describe_worth(plan, entry, d);

    add_detail(d, "Where", str_of(entry->site), TEXT_PATH);
    if (!*entry->site && entry->is_opportunity && !strstr(entry->summary, entry->op))
        add_detail(d, "Where", str_of(entry->op), TEXT_NAME);
    add_detail(d, "From", str_of(entry->caller), TEXT_PATH);
    add_detail(d, "Note", str_of(entry->differs), TEXT_SENTENCE);
    add_detail(d, "Do", in_short ? first_sentence(entry->advice) : str_of(entry->advice), TEXT_SENTENCE);
}

/* One that gains nothing alone can gain much once the host no longer holds the device back. */
bool is_large_opportunity(double share, double gain, double wall)
{
    return share >= MIN_OPPORTUNITY_SHARE || (wall > 0 && gain >= MIN_OPPORTUNITY_SHARE * wall);
}

static bool is_shown(const struct plan_text *plan, const struct plan_entry *entry, const struct progress *p)
{
    if (entry->limits_verdict)
        return true;
    if (!entry->is_opportunity)
        return p->findings < MAX_ENTRIES;

    return is_large_opportunity(entry->share, entry->gain, plan->wall) && p->opportunities < MAX_ENTRIES;
}

static void describe_left_out(const struct progress *p, document *d)
{
    if (p->more_findings)
        document_printf(d, BLOCK_TEXT, "", "And %zu more, in the finding records.", p->more_findings);
    if (p->more_opportunities)
        document_printf(d, BLOCK_TEXT, "", "The opportunity records have %zu %s.", p->more_opportunities,
                        p->opportunities ? "more" : "with a small or unknown gain");
}

static void describe_outcome(const struct plan_text *plan, const struct progress *p, document *d)
{
    bool is_bound = false;
    vec_each (entry, &plan->entries)
        is_bound |= entry->gain_is_bound && !entry->is_opportunity;

    bool has_fixes = p->findings && plan->after_fixes >= 0,
         has_tuning = p->opportunities && plan->after_tuning >= 0;
    if (!(plan->wall > 0) || (!has_fixes && !has_tuning))
        return;

    const char *fixes = "all these fixes";
    if (p->fixes == 1 && !p->more_findings && !(has_tuning && p->more_opportunities))
        fixes = p->has_other ? "fix 1" : "this fix";

    const char *bound = has_tuning ? "about " : "";
    if (is_bound)
        bound = "at best ";

    document_printf(d, BLOCK_TEXT, "", "After %s, a step would take %s%s in place of %s.", fixes, bound,
                    human_time(has_tuning ? plan->after_tuning : plan->after_fixes).text,
                    human_time(plan->wall).text);
}

void plan_text_describe(struct plan_text *plan, size_t whole_opportunities, document *d)
{
    struct progress p = {0};
    sort_by_fix(plan->entries.v, plan->entries.n);

    bool has_fixes = false;
    vec_each (entry, &plan->entries)
        has_fixes |= entry->fix != NONE;

    vec_each (entry, &plan->entries) {
        if (!is_shown(plan, entry, &p)) {
            p.more_findings += !entry->is_opportunity;
            p.more_opportunities += entry->is_opportunity;
            continue;
        }

        /* The numbers are those of the records and the page. With no fix at all, they only count. */
        int64_t number = has_fixes ? entry->fix : (int64_t)(p.findings + p.opportunities) + 1;
        p.has_other |= number != 1;
        if (!isnan(entry->gain))
            p.fixes = number;

        describe_entry(plan, entry, number, entry->is_opportunity && p.opportunities >= whole_opportunities,
                       d);
        p.findings += !entry->is_opportunity;
        p.opportunities += entry->is_opportunity;
    }

    if (p.findings || p.opportunities)
        document_break(d);
    describe_left_out(&p, d);
    describe_outcome(plan, &p, d);
}

void plan_text_describe_next_command(const struct plan_text *plan, document *d)
{
    const struct plan_entry *first = plan->entries.v;
    if (!plan->entries.n || !*first->dig || !is_shown(plan, first, &(struct progress){0}))
        return;

    document_break(d);
    document_add(d, BLOCK_TEXT, "", STR("Dig deeper:"));
    document_add(d, BLOCK_COMMAND, "", str_of(first->dig));
}
