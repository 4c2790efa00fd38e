#include "timeline/timeline.h"

#include <math.h>

#include "base/message.h"
#include "timeline/window.h"

_Static_assert(sizeof(struct event) == 40, "the memory figures count on this");
_Static_assert(sizeof(struct detail) == 11 * 8 + 20 * 4, "a detail must have no padding");

_Static_assert(offsetof(struct memory_event, allocation.ts) == 0, "it is the key of their spool");

#define LONGEST_SPAN (INT64_C(7) * 24 * 3600 * 1000000000)

const struct detail no_detail = {.size = NONE,
                                 .step = NONE,
                                 .device = NONE,
                                 .group_size = NONE,
                                 .src_rank = NONE,
                                 .dst_rank = NONE,
                                 .plane = NONE,
                                 .seq = NONE,
                                 .peer = NONE,
                                 .awaits_until = NONE,
                                 .master = -1};

const struct origin no_origin = {.launch = NONE, .issue = NONE, .op_ts = NONE, .call_lane = NO_ID};

void timeline_init(struct timeline *t)
{
    *t = (struct timeline){.memory_step = NONE, .level = NONE, .capacity = NONE};
    t->host_flows = timeline_new_spool(sizeof *t->flows.v, SMALL_SHARE);
    t->work_flows = timeline_new_spool(sizeof *t->flows.v, SMALL_SHARE);
    t->memory_spool = timeline_new_spool(sizeof *t->memory.v, SMALL_SHARE);
    name_add(&t->names, STR(""));
    timeline_detail(t, &no_detail);
}

void timeline_free(struct timeline *t)
{
    intern_free(&t->names);
    intern_free(&t->details);
    vec_free(&t->events);
    vec_free(&t->memory);
    vec_free(&t->devices);
    map_free(&t->lanes);
    map_free(&t->processes);
    vec_free(&t->flows);
    vec_free(&t->origins);
    vec_free(&t->owners);
    vec_each (group, &t->groups)
        vec_free(group);
    map_free(&t->groups);
    vec_free(&t->meanings);
    vec_each (steps, &t->steps)
        vec_free(steps);
    vec_free(&t->steps);
    vec_free(&t->work);
    vec_free(&t->step_spans);
    vec_free(&t->step_numbers);
    buf_free(&t->scratch);

    scratch_close(&t->file);
    spool_close(t->origin_reader);
    spool_free(t->origin_spool);
    spool_free(t->memory_spool);
    spool_free(t->host_flows);
    spool_free(t->work_flows);
    xfree(t->failure);
    *t = (struct timeline){0};
}

uint32_t timeline_name(struct timeline *t, struct str text)
{
    t->scratch.n = 0;
    json_escape(&t->scratch, text);
    return name_add(&t->names, buf_str(&t->scratch));
}

uint32_t timeline_quoted(struct timeline *t, struct str text)
{
    t->scratch.n = 0;
    json_quote(&t->scratch, text);
    return text.n ? name_add(&t->names, buf_str(&t->scratch)) : 0;
}

uint32_t timeline_lane(struct timeline *t, struct str pid, struct str tid)
{
    size_t known = t->lanes.n;
    t->scratch.n = 0;
    buf_add(&t->scratch, pid);
    buf_char(&t->scratch, 0);
    buf_add(&t->scratch, tid);

    struct lane *lane = map_at(&t->lanes, ((struct str){t->scratch.p, t->scratch.n}));
    if (t->lanes.n > known)
        *lane = (struct lane){
            .pid = name_add(&t->names, pid), .tid = name_add(&t->names, tid), .device = NONE, .rank = NONE};
    return (uint32_t)(lane - t->lanes.v);
}

uint32_t timeline_numbered_lane(struct timeline *t, int64_t pid, int64_t tid)
{
    char a[NUMBER_SIZE], b[NUMBER_SIZE];
    return timeline_lane(t, str_between(a, pid == NONE ? a : format_int(a, pid)),
                         str_between(b, tid == NONE ? b : format_int(b, tid)));
}

uint32_t timeline_detail(struct timeline *t, const struct detail *detail)
{
    return intern_add(&t->details, (struct str){(const char *)detail, sizeof *detail});
}

void lane_note_rank(struct lane *lane, int64_t rank)
{
    if (rank < 0)
        return;
    lane->mixed_ranks |= lane->rank != NONE && lane->rank != rank;
    lane->rank = lane->mixed_ranks ? NONE : rank;
}

uint32_t timeline_rank_list(struct timeline *t, const int_vec *ranks)
{
    if (!ranks->n)
        return 0;

    t->scratch.n = 0;
    vec_each (rank, ranks) {
        buf_char(&t->scratch, rank == ranks->v ? '[' : ',');
        buf_int(&t->scratch, *rank);
    }
    buf_char(&t->scratch, ']');
    return name_add(&t->names, buf_str(&t->scratch));
}

int_vec timeline_parse_ranks(struct str list)
{
    int_vec ranks = {0};
    if (!str_starts(list, "[") || !str_ends(list, "]"))
        return ranks;

    struct str rest = {list.p + 1, list.n - 2}, item;
    while (str_split(&rest, ",", &item)) {
        int64_t rank = parse_int(str_trim(item));
        if (rank < 0 || rank >= UINT32_MAX) {
            vec_free(&ranks);
            break;
        }
        vec_push(&ranks, rank);
    }
    return ranks;
}

void timeline_set_value(struct timeline *t, struct event *counter, struct str digits)
{
    memset(counter->value, 0, sizeof counter->value);
    counter->form = FORM_COUNTER;
    counter->flags = digits.n < sizeof counter->value ? 0 : EVENT_LONG_VALUE;
    if (counter->flags)
        counter->link = name_add(&t->names, digits);
    else
        memcpy(counter->value, digits.p, digits.n);
}

struct str timeline_counter_digits(const struct timeline *t, const struct event *counter)
{
    if (counter->flags & EVENT_LONG_VALUE)
        return timeline_text(t, (uint32_t)counter->link);
    return str_of(counter->value);
}

double timeline_counter_value(const struct timeline *t, const struct event *counter)
{
    double value;
    return parse_double(timeline_counter_digits(t, counter), &value) ? value : NAN;
}

void timeline_drop_untimed(struct timeline *t, const char *path)
{
    size_t untimed = 0, impossible = 0;
    vec_each (event, &t->events) {
        if (event->form != FORM_SPAN && event->form != FORM_TASK)
            continue;
        if (event->dur < 0 || event->dur > LONGEST_SPAN || event->ts > INT64_MAX - LONGEST_SPAN)
            impossible++;
        else if (!event->ts && !event->dur && (event->form == FORM_TASK || kind_on_device(event->kind)))
            untimed++;
        else
            continue;
        event->form = FORM_DROPPED;
    }

    warning(untimed, "%s: dropped a device event that was never timed: its ts and dur are 0", path);
    warning(impossible, "%s: dropped an event whose duration is below 0 or over 7 days", path);
}

void timeline_survey(struct timeline *t)
{
    vec_each (span, &t->events) {
        if (span->form != FORM_SPAN)
            continue;

        t->lanes.v[span->lane].kinds |= 1U << span->kind;
        if (span->kind >= KIND_OP && span->kind <= KIND_PYTHON)
            t->lanes.v[span->lane].on_host = true;
        if (span->kind == KIND_STEP)
            vec_push(&t->step_spans, *span);
    }
}

int64_t step_number(struct str name)
{
    return str_starts(name, "ProfilerStep#") ? parse_int(str_after(name, strlen("ProfilerStep#"))) : NONE;
}

int64_t timeline_step_number(const struct timeline *t, const struct event *step)
{
    int64_t number = detail_of(t, step)->step;
    return number != NONE ? number : step_number(timeline_text(t, step->name));
}

int64_t timeline_step_at(const struct timeline *t, uint32_t lane, int64_t time)
{
    const struct nested *step = t->steps.n ? nest_holder(&t->steps.v[t->lanes.v[lane].steps], time) : NULL;
    return step ? t->step_numbers.v[step->item] : NONE;
}
