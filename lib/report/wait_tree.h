/* Who waits for whom in a hang, as a few sets of ranks. The ranks at which the waits end are the roots. Ranks
 * that wait for members of one set, in the same kind of call, form a set behind it. So the tree grows with
 * the job's layout, and not with its size. No rank is in two sets. */
#ifndef REPORT_WAIT_TREE_H
#define REPORT_WAIT_TREE_H

#include "write/hang_text.h"

enum wait_role {
    /* The roots. */
    WAIT_CULPRITS,  /* that failed in the same way */
    WAIT_NO_DUMP,   /* and no finding names them */
    WAIT_UNBLAMED,  /* waited for, with a dump, but neither blocked nor named */
    WAIT_NO_HOLDER, /* blocked, for no rank that is known */
    WAIT_CYCLE,     /* blocked in calls that wait for each other */

    WAIT_VICTIMS,
    WAIT_REST, /* all that would make the tree too large, behind one root or, as a root, behind none */
};

#define NO_PARENT SIZE_MAX

struct wait_set {
    enum wait_role role;
    size_t parent, root; /* indexes; a root has NO_PARENT */
    size_t depth;

    int_vec ranks, waited_for; /* sorted; the latter are ranks of the parent */
    bool is_chain;             /* some wait for others of the set, as the stages of a long pipeline do */
    uint32_t how;              /* of culprits, as a name */

    /* The first of its waiters, or NULL. The others have the same operation, purpose and site. */
    const struct hang_waiters *first;
    bool calls_differ; /* in their group or their number */
};

/* A parent comes before its children. */
typedef MAP(struct wait_set) wait_tree;

/* `missing` are the ranks with no dump. The tree points into `text`. Free it with wait_tree_free. */
wait_tree wait_tree_of(const struct hang_text *text, const int_vec *missing);
void wait_tree_free(wait_tree *tree);

#endif
