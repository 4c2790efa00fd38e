/* What kind of work a kernel or an operator does, as far as names tell. */
#ifndef READ_CLASSES_H
#define READ_CLASSES_H

#include "record/span.h"

/* From the name of a kernel, mangled or not, or of an operator. CLASS_OTHER where no rule fits. */
enum work_class class_named(struct str name);
/* From the `name`, `op` and `operands` of a span that computes. `names` is the same at every call. */
enum work_class class_of(struct span_rules *rules, const struct intern *names, const struct span *span);
/* The same from plain texts, for stored results that have no class. `op` may be empty. */
enum work_class class_of_work(struct str op, struct str kernel);

/* It fits a name that holds one of the `patterns`, which spaces divide. They are in lower case; `_` is the
 * border of a word, and `^` the start of the name. */
struct flag_rule {
    unsigned flags;
    const char *patterns;
};

/* The flags of every rule that fits. */
unsigned flags_of_name(struct str name, const struct flag_rule *rules, size_t count);

#endif
