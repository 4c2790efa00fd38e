/* The section on the communication by group, operation and size. */
#ifndef REPORT_COMM_GROUPS_H
#define REPORT_COMM_GROUPS_H

#include "report/kept.h"

/* Takes a `comm_group` record. */
void comm_groups_add(struct kept *groups, struct record *r);
/* With no record it writes nothing. */
void comm_groups_draw(struct report *report, struct kept *groups);

#endif
