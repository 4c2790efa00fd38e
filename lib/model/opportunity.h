/* What a rule of advice found on one rank, as its summary keeps it. */
#ifndef MODEL_OPPORTUNITY_H
#define MODEL_OPPORTUNITY_H

#include "model/graph.h"

/* The share that a fix takes away of the time under some labels of the rank's graph. */
struct saving {
    enum cost cost;
    uint32_t name; /* of an operator; or of a kernel that has none, or of a call in which the host waits */
    uint32_t site;
    bool is_rest; /* it stands for all plain work of that cost that no other saving names */
    double share;
};

#define SAVING_KEY(saving) KEY((saving).cost, (saving).name, (saving).site, (saving).is_rest)

/* A number that the estimate rests on. */
struct premise {
    uint32_t name;
    bool is_time;
    double value;
};

/* Texts are numbers among the job's names. */
struct opportunity {
    uint32_t cause, site, op, summary, advice;
    int64_t saved; /* in a mean step, on the device and the host together; the step gains less */
    VEC(struct premise) evidence;
    MAP(struct saving) savings; /* empty when there is no estimate */
};

/* Any work of the device, the host's time in Python, operators and launches, and ordinary gaps. */
bool is_plain_label(const struct label *label);
/* The saving that would name a label, with no share. */
struct saving saving_for(const struct label *label);
double share_saved(const struct opportunity *o, const struct label *label);
void opportunity_free(struct opportunity *o);

#endif
