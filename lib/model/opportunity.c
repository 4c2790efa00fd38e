#include "model/opportunity.h"

#include "model/summary.h"

bool is_plain_label(const struct label *label)
{
    if (label->cost == COST_IDLE)
        return label->role == ROLE_WORK;
    if (label->cost != COST_HOST)
        return true;
    return label->role != ROLE_WAIT && idle_cause_of(label->role, label->direction) == IDLE_PYTHON;
}

struct saving saving_for(const struct label *label)
{
    bool by_op = label->op && is_plain_label(label);
    return (struct saving){.cost = label->cost, .name = by_op ? label->op : label->name, .site = label->site};
}

double share_saved(const struct opportunity *o, const struct label *label)
{
    struct saving key = saving_for(label);
    if (!key.name && !is_plain_label(label))
        return 0;

    const struct saving *saving = map_find(&o->savings, SAVING_KEY(key));
    if (!saving && is_plain_label(label)) {
        key = (struct saving){.cost = label->cost, .is_rest = true};
        saving = map_find(&o->savings, SAVING_KEY(key));
    }
    return saving ? saving->share : 0;
}

void opportunity_free(struct opportunity *o)
{
    vec_free(&o->evidence);
    map_free(&o->savings);
}
