#include "verdict/phrases.h"

#include <stdio.h>

#include "base/bare_name.h"

/* A kernel's name, and a list of ranks, is cut to this many bytes in a sentence. */
enum { LONGEST_NAME = 60, MAX_LISTED_RANKS = 200 };

const char *const idling_causes[IDLING_COUNT] = {"slow_data", "sync_copy", "slow_dispatch",
                                                 "unexplained_idle"};

struct human time_text(const struct inquiry *q, double time)
{
    struct human human = human_time(time);
    if (q->account->in_ticks)
        snprintf(human.text, sizeof human.text, "%.0f ticks", time);
    return human;
}

double percent_of_step(const struct inquiry *q, double time)
{
    return 100 * time / q->step_time;
}

double percent_more(double own, double usual)
{
    return 100 * (own / fmax(usual, 1) - 1);
}

const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* A path loses its start. Another name loses its middle, as kernels differ at both ends. */
static void add_cut_name(struct buf *text, struct str name)
{
    if (name.n <= LONGEST_NAME) {
        buf_add(text, name);
        return;
    }

    size_t head = str_find(name, "/") ? 0 : LONGEST_NAME / 2, tail = name.n - (LONGEST_NAME - head);
    while (head && continues_character(name.p[head]))
        head--;
    while (tail < name.n && continues_character(name.p[tail]))
        tail++;

    buf_add(text, (struct str){name.p, head});
    buf_text(text, "…");
    buf_add(text, str_after(name, tail));
}

void add_name(struct buf *text, struct str name)
{
    struct buf bare = {0};
    if (name.n > LONGEST_NAME) {
        buf_bare_name(&bare, name);
        name = buf_str(&bare);
    }

    add_cut_name(text, name);
    buf_free(&bare);
}

void add_ranks(struct buf *text, const int_vec *ranks)
{
    struct buf list = {0};
    buf_ranges(&list, ranks->v, ranks->n);

    struct str all = buf_str(&list);
    const char *cut = all.n > MAX_LISTED_RANKS ? memrchr(all.p, ',', MAX_LISTED_RANKS) : NULL;
    buf_add(text, cut ? str_between(all.p, cut) : all);
    buf_text(text, cut ? " and more" : "");
    buf_free(&list);
}

char *take_text(struct buf *text)
{
    buf_str(text);
    return text->p;
}

char *dig_command(const struct inquiry *q, size_t index, const char *filters)
{
    const struct rank *rank = rank_at(q, index);
    const struct rank_summary *summary = &rank->summary;
    if (summary->from_marks)
        filters = "trace-sort -u | trace-reorder | trace-iter | trace-write --type iteration";
    else if (!summary->kernels.n && !has_graph(summary) && !summary->sees_host)
        return NULL;

    struct str path = job_text(q->job, rank->origin.path);
    struct buf command = {0};
    buf_text(&command, str_starts(path, "-") && path.n > 1 ? "trace-read -- " : "trace-read ");
    buf_shell_word(&command, path.n > 1 ? path : STR("PROFILE"));

    /* One file may hold several ranks. */
    bool shares_file = false;
    vec_each (other, &q->job->ranks)
        shares_file |= other != rank && path.n && other->origin.path == rank->origin.path;
    if (shares_file)
        buf_printf(&command, " | jq -c 'select(.rank == %" PRId64 ")'", rank->rank);

    buf_printf(&command, " | %s", filters);
    return take_text(&command);
}

char *dig_into_kernels(const struct inquiry *q, size_t rank)
{
    char *filters = xprintf("trace-stats --kind %s --by name,shapes --top 10 | trace-write",
                            q->platform->kind_of_kernels);
    char *command = dig_command(q, rank, filters);
    xfree(filters);
    return command;
}

char *dig_into_idling(const struct inquiry *q, size_t rank)
{
    if (rank_at(q, rank)->on_host || !(q->ranks[rank].mean.of[KERNELS] > 1))
        return dig_command(
            q, rank,
            "trace-replay --path | trace-stats --kind host,copy --by site,op --top 10 | trace-write");
    return dig_command(
        q, rank,
        "trace-launch --top 10 | trace-write --type gap --fields step,dur,after_launch,host,frame,host_op");
}
