/* The class of each kernel as the account has it, and how a table shows a class. */
#ifndef REPORT_KERNEL_CLASSES_H
#define REPORT_KERNEL_CLASSES_H

#include "record/span.h"
#include "report/markup.h"

/* All zero is empty. */
struct kernel_classes {
    MAP(uint8_t) by_name;
};

/* Whether it is the `kernel_time` of one kernel. */
bool is_kernel_time(struct record *r);
/* Takes any record. A kernel with several classes keeps the first, which has the most time. */
void kernel_classes_add(struct kernel_classes *classes, struct record *r);

/* Both give CLASS_NONE where there is none. */
enum work_class class_of_kernel(const struct kernel_classes *classes, struct str name);
enum work_class class_in(struct record *r, const char *field);

/* Its colour and its name; nothing for CLASS_NONE. */
void put_class(struct buf *out, enum work_class work_class);

#endif
