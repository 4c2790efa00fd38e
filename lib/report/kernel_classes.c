#include "report/kernel_classes.h"

bool is_kernel_time(struct record *r)
{
    return record_is(r, "kernel_time") && str_is(field_text(r, "by"), "kernel");
}

enum work_class class_in(struct record *r, const char *field)
{
    struct str name = field_text(r, field);
    for (int i = CLASS_NONE + 1; i < CLASS_COUNT; i++)
        if (str_is(name, class_names[i]))
            return (enum work_class)i;
    return CLASS_NONE;
}

void kernel_classes_add(struct kernel_classes *classes, struct record *r)
{
    if (!is_kernel_time(r) || !field_text(r, "name").n)
        return;

    uint8_t *work_class = map_at(&classes->by_name, field_text(r, "name"));
    if (*work_class == CLASS_NONE)
        *work_class = (uint8_t)class_in(r, "class");
}

enum work_class class_of_kernel(const struct kernel_classes *classes, struct str name)
{
    const uint8_t *work_class = map_find(&classes->by_name, name);
    return work_class ? (enum work_class) * work_class : CLASS_NONE;
}

void put_class(struct buf *out, enum work_class work_class)
{
    if (work_class != CLASS_NONE)
        markup(out, "<span class=\"swatch\"><i style=\"--colour:var(--class-%s)\"></i>%s</span>",
               class_names[work_class], class_names[work_class]);
}
