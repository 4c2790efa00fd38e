/* What the files of the verdict on a hang share. digest.c fills the ranks, members.c the groups, stalls.c the
 * stalls; blame.c, cycles.c and missing.c make findings of them, and sentences.c words those. */
#ifndef HANG_STATE_H
#define HANG_STATE_H

#include "hang/dump.h"
#include "hang/hang.h"

struct call {
    struct hang_call id;
    enum call_direction direction;
    int64_t self, peer; /* of a send or receive, within the group */
    int64_t ordinal;    /* of a send or receive, among the ring's with that peer and direction */
    int64_t local_group, created, timeout;
    int64_t elements; /* where all members must give as many; else NONE */
    uint32_t dtypes;  /* where all members must give the same; else 0 */
    uint32_t sizes;
    bool rooted;      /* as a broadcast: one member may finish before another has begun */
    bool mixed_count; /* the group has had sends or receives, which its status counts too */
    bool blocks;      /* it is the rank's oldest unfinished call, or in one batch with that */
};

/* How far a rank has come in a group. */
struct progress {
    uint32_t group; /* 0 if the dump does not tell which group the counters belong to */
    bool from_status;
    int64_t local_group, issued, finished;
    int64_t transfers, open_transfers; /* sends and receives: since the start, and unfinished or NONE */
};

/* A rank's finished sends to one peer, or its receives from it. */
struct channel {
    uint32_t group;
    enum call_direction direction;
    int64_t peer, calls, finished, last_finished_seq;
};

struct rank {
    bool has_dump, unreadable;
    bool whole_history; /* the ring holds every call since the start */
    bool overrun;       /* its host is so far ahead that the ring has lost its oldest unfinished call */
    bool shows_backlog; /* the ring is known to hold every unfinished call */
    bool has_batches;
    bool stopped_in_transfer; /* by the counters; the call itself has left the ring */
    bool has_device;          /* the backend reports the state of its calls */
    bool unusual_call; /* in the ring, the call before its blocking one was always followed by another */

    VEC(struct call) open; /* the first unfinished of each group and of each channel, oldest first */
    VEC(struct progress) progress;
    VEC(struct channel) channels;
    struct call last; /* its `id.op` is 0 if the ring is empty */
    int64_t last_time;

    struct stall *stall;          /* NULL if it has nothing unfinished */
    const struct stall *holds_up; /* of the stalls that wait for it, the one with the most ranks; or NULL */
    bool blamed;
};

struct group {
    uint32_t name;
    bool listed, is_world, has_transfers;
    bool complete;      /* no member is unknown */
    bool half_finished; /* its counts show a transfer that both ends have made, and only one has finished */
    int64_t local_group;
    int_vec members;  /* sorted */
    int64_t finished; /* the last collective that the calls of some member show as finished */
    int stalls;
    int64_t first_waiter;
};

enum stall_kind {
    STALL_WAITS,   /* for its holders */
    STALL_STOPPED, /* the peers have finished it */
    STALL_MISMATCH,
    STALL_ALL_THERE,
    STALL_MISSING, /* only ranks with no dump can be holding it up */
    STALL_UNKNOWN,
};

/* A call and the ranks that it blocks: a collective, or one rank's send, receive or batch of them. */
struct stall {
    enum stall_kind kind;
    const struct call *call; /* as its first waiter made it */
    int_vec waiters;
    int_vec holders;  /* ranks with a dump that have not reached the call */
    int_vec missing;  /* ranks that it needs and that have no dump */
    int64_t odd_rank; /* of a mismatch, the lowest rank that is outvoted, or -1 */

    VEC(struct stall *) behind; /* the stalls that one of its waiters holds up */
    bool explained;             /* it has a finding, or waits for a stall that has */
    bool in_cycle;
    size_t ahead_count, behind_count; /* of stalls, while cycles.c trims the graph */
};

struct hang {
    const struct intern *names;
    VEC(struct rank) ranks;   /* by number */
    MAP(struct group) groups; /* by name */
    MAP(struct stall) stalls;
    int_vec missing; /* the ranks with no readable dump */
    int_vec repeated, timed_out, outdated;
    uint32_t unnamed_members; /* the last list of members with no group's name that was read */
    int64_t ignored, last_time;
    struct hang_verdict verdict;
};

static inline struct group *group_of(const struct hang *hang, const struct call *call)
{
    return map_find(&hang->groups, KEY(call->id.group));
}

static inline bool is_idle(const struct rank *rank)
{
    return rank->has_dump && !rank->open.n;
}

/* digest.c */
void grow_ranks(struct hang *hang, int64_t count);
/* NULL if the dump does not say. */
struct progress *progress_in(const struct rank *rank, uint32_t group);

/* members.c */
void hang_take_groups(struct hang *hang, const struct dump *dump);
void complete_groups(struct hang *hang);

/* stalls.c */
void hang_find_stalls(struct hang *hang);
/* The rank's first unfinished collective in the group, or NULL. */
const struct call *open_collective(const struct rank *rank, uint32_t group);
bool hang_same_call(const struct call *a, const struct call *b);

/* Whether a waiter may be blocked in an older call, which its ring has lost. */
bool any_overrun(const struct hang *hang, const struct stall *stall);

/* transfers.c */
void examine_transfers(const struct hang *hang, struct stall *stall);
void put_stopped_transfer_first(const struct hang *hang, struct rank *rank);

/* blame.c */
void blame_other_call(struct hang *hang, int64_t rank, const struct call *own, const struct stall *others,
                      const struct call *theirs);
struct hang_finding *hang_add_finding(struct hang *hang, enum hang_how how, int64_t rank,
                                      const struct stall *stall);
/* Marks the stall, and all that wait for it. */
void hang_explain(struct stall *stall);

/* cycles.c. With `give_up`, a cycle in which no rank stands out gets a finding that blames nobody. */
void judge_cycles(struct hang *hang, bool give_up);

/* missing.c */
void judge_missing(struct hang *hang);

/* sentences.c. Each fills the finding's text and advice. */
void say_never_called(const struct hang *hang, struct hang_finding *f);
void say_stopped(const struct hang *hang, struct hang_finding *f, const struct call *own);
void say_no_dump(const struct hang *hang, struct hang_finding *f);
void say_other_call(const struct hang *hang, struct hang_finding *f, const struct call *own,
                    const struct call *theirs);
void say_network(const struct hang *hang, struct hang_finding *f);
void say_split(const struct hang *hang, struct hang_finding *f, const struct call *a, const struct call *b);
void say_undecided(const struct hang *hang, struct hang_finding *f, const char *why, const int_vec *suspects);
void hang_add_notes(struct hang *hang);

#endif
