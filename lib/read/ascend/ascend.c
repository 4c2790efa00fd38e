#include "read/ascend/ascend.h"

#include <ctype.h>

enum { LONGEST_SHAPES = 4096 };

uint32_t ascend_shapes(struct timeline *t, struct str text)
{
    static _Thread_local char kept[LONGEST_SHAPES];
    size_t n = 0;
    for (size_t i = 0; i < text.n && n < sizeof kept; i++)
        if (text.p[i] != '"' && text.p[i] != '\r' && text.p[i] != '\n')
            kept[n++] = text.p[i];
    while (n && kept[n - 1] == ';')
        n--;
    return str_is((struct str){kept, n}, "N/A") ? 0 : timeline_quoted(t, (struct str){kept, n});
}

uint32_t ascend_collective(struct timeline *t, uint32_t op_name)
{
    struct str name = timeline_text(t, op_name);
    char word[32] = "";
    size_t n = 0;
    if (!str_starts(name, "hcom_"))
        return 0;
    for (const char *p = name.p + strlen("hcom_"); isalpha((unsigned char)*p) && n < sizeof word; p++)
        word[n++] = (char)tolower(*p);
    return name_add(&t->names, (struct str){word, n});
}

uint64_t ascend_add_owner(struct timeline *t, size_t event, iteration_counts *seen)
{
    const struct event *span = &t->events.v[event];
    uint32_t group = detail_of(t, span)->group;
    int64_t iteration = ++*map_at(seen, KEY(span->name, group));
    vec_push(&t->owners, (struct task_owner){span->name, group, iteration, NONE, event + 1});
    return t->owners.n;
}
