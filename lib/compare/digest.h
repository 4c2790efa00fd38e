/* A run boiled down to what a comparison with another run needs. Times are nanoseconds a step. */
#ifndef COMPARE_DIGEST_H
#define COMPARE_DIGEST_H

#include "analysis/account.h"
#include "analysis/path.h"
#include "ranking/dfg.h"

/* What one rank does of one kind of work. */
struct rank_work {
    int64_t rank;  /* NONE for idle time, which belongs to the path as a whole */
    double time;   /* on the critical path or off it */
    double spread; /* the standard deviation of `time` over the steps */
    double calls;
    double volume;   /* the elements or bytes of all calls, or 0 without shapes */
    double path;     /* the time on the critical path */
    double exposure; /* the share of the work that lies on the path, in a mean step */
};

/* Adds each figure of `part`, times `weight`, to `sum`. */
void rank_work_add(struct rank_work *sum, const struct rank_work *part, double weight);

/* A kernel at one operator and line, the host's time at one line and operator, or one kind of idle time. */
struct run_work {
    enum cost cost;
    enum pause pause;
    uint32_t name, op, site;
    uint32_t operation; /* of communication, in words that all vendors share */
    enum work_class work_class;
    enum phase phase;
    bool counted;   /* `calls` are real calls, and not stretches of the host's time */
    double surge;   /* the most by which one step's path held it longer than usual */
    int_vec shapes; /* hashes of those that take it the longest */
    VEC(struct rank_work) ranks;
};

typedef VEC(struct run_work) work_list;

/* Work is known from the critical path, or else from each rank's sums. A digest has both where it can, since
 * the other run may have only sums. */
enum basis { BASIS_PATH, BASIS_SUMS, BASIS_COUNT };
extern const char *const basis_names[BASIS_COUNT];

/* What the profiles say of a run's setting, as texts. */
enum fact { FACT_HARDWARE, FACT_SOFTWARE, FACT_FORMAT, FACT_GROUPS, FACT_COUNT };
extern const char *const fact_names[FACT_COUNT];

/* What a server's step worked on. */
struct run_batch {
    enum phase phase;
    bool by_tokens; /* the size counts tokens; else requests */
    int64_t size;   /* 0 when it is not known */
};

struct digest {
    struct intern *names; /* borrowed */

    double step;                   /* the mean, without warm-up and start-up */
    double_vec steps;              /* the lengths of those that count */
    double_vec walls;              /* the same as the mean of the ranks' own steps, which needs no graph */
    VEC(struct run_batch) batches; /* of the same steps; empty unless it is a server */
    int_vec ranks;
    int_vec cut_ranks;          /* those of them whose profile ends too early */
    int64_t world_size, stages; /* or NONE */
    uint32_t facts[FACT_COUNT];
    double blocking_calls; /* a step, on a mean rank */

    bool in_ticks;      /* marks with no known rate */
    bool has_steps;     /* false when all of the profile was taken for one step */
    bool sees_host;     /* the profiles have host events */
    bool hides_waiting; /* communication holds waits that could not be told from its transfers */
    bool incomplete;    /* some profile could not be read whole */

    work_list work[BASIS_COUNT]; /* empty by path when the summaries have no graph */
    struct dfg follows;          /* of all ranks together, on the fast side */

    size_t announced_works; /* in one that is read back: how many its head says there are */
};

/* Whether a list in rising order holds the rank. */
bool has_rank(const int_vec *ranks, int64_t rank);

static inline size_t count_works(const struct digest *digest)
{
    return digest->work[BASIS_PATH].n + digest->work[BASIS_SUMS].n;
}

/* The digest borrows the job's names, and adds some. Free it with digest_free. */
struct digest digest_of(const struct account *account);
void digest_free(struct digest *digest);

/* For the parts of digest_of. The caller owns each list. */

work_list work_on_path(struct job *job, const struct job_graph *g, const struct timing *timing);
work_list work_in_sums(const struct account *account);
/* Adds the part of one more of the job's ranks. */
void add_rank_work(const struct job *job, struct run_work *work, struct rank_work part);

/* The mean and the standard deviation of one value a step. Steps that add nothing count as 0. */
struct moments {
    double sum, squares;
};

static inline void moments_add(struct moments *m, double value)
{
    m->sum += value;
    m->squares += value * value;
}

double moments_spread(struct moments m, double count);

#endif
