#include "read/ascend/memory.h"

#include "base/message.h"

enum { KB = 1 << 10, MB = 1 << 20 };

/* The allocator is a device's, so that a table that names none means the first. */
static void add_event(struct timeline *t, struct allocation allocation, struct memory_totals totals)
{
    if (totals.ts <= 0)
        return;

    allocation.ts = totals.ts;
    allocation.step = NONE;
    allocation.device = MAX(allocation.device, 0);
    allocation.allocated = totals.allocated < 0 ? NONE : totals.allocated;
    allocation.reserved = totals.reserved < 0 ? NONE : totals.reserved;

    uint32_t lane = timeline_numbered_lane(t, NONE, NONE);
    spool_add(t->memory_spool, &(struct memory_event){.allocation = allocation, .lane = lane}, 1);
}

void ascend_add_block(struct timeline *t, const struct memory_block *block)
{
    /* The graph engine has an allocator of its own. */
    if (block->size == NONE || str_starts(timeline_text(t, block->op), "cann::"))
        return;

    /* The tables give no address, so the block's index stands in. One that is only freed has a size below 0.
     */
    struct allocation allocation = {.device = block->device,
                                    .size = llabs(block->size),
                                    .address = spool_count(t->memory_spool) + 1,
                                    .op = block->op};
    add_event(t, allocation, block->taken);

    allocation.size = -allocation.size;
    allocation.op = 0;
    add_event(t, allocation, block->released);
}

void ascend_add_totals(struct timeline *t, struct str component, int64_t device, struct memory_totals totals)
{
    if (str_is(component, "PTA") || str_is(component, "MindSpore"))
        add_event(t, (struct allocation){.device = device, .size = NONE}, totals);
}

static int64_t bytes_in(struct table *table, int column, double unit)
{
    double number;
    return parse_double(table_optional_number(table, column), &number) ? round_to_int(number * unit) : NONE;
}

/* "NPU:3" */
static int64_t device_in(const struct table *table, int column)
{
    struct str cell = table_cell(table, column);
    const char *colon = str_find(cell, ":");
    return colon ? parse_int(str_between(colon + 1, cell.p + cell.n)) : NONE;
}

struct totals_columns {
    int ts, allocated, reserved;
};

static int totals_in(struct table *table, struct totals_columns columns, struct memory_totals *totals)
{
    /* 1.73641E+15 is what a spreadsheet leaves of a time. */
    struct str time = table_number(table, columns.ts);
    if (str_find(time, "E+") || (!time.n && table_cell(table, columns.ts).n))
        return table_refuse(table, columns.ts, "microseconds, with all their digits");

    totals->ts = parse_scaled(time, 3);
    totals->allocated = bytes_in(table, columns.allocated, MB);
    totals->reserved = bytes_in(table, columns.reserved, MB);
    return 0;
}

int ascend_read_blocks(const struct reading *run, struct timeline *t, struct table *table)
{
    (void)run;
    int name = table_column(table, "name"), size = table_column(table, "size(kb)");
    int device = table_column(table, "devicetype"), status;
    struct totals_columns taken = {table_column(table, "allocationtime(us)"),
                                   table_column(table, "allocationtotalallocated(mb)"),
                                   table_column(table, "allocationtotalreserved(mb)")};
    struct totals_columns released = {table_column(table, "releasetime(us)"),
                                      table_column(table, "releasetotalallocated(mb)"),
                                      table_column(table, "releasetotalreserved(mb)")};
    if (size == NO_COLUMN || taken.ts == NO_COLUMN || released.ts == NO_COLUMN)
        return fail("%s: it lacks Size(KB), Allocation Time(us) or Release Time(us)", table->in->name);

    while ((status = table_next(table)) > 0) {
        struct memory_block block = {.op = timeline_name(t, table_cell(table, name)),
                                     .size = bytes_in(table, size, KB),
                                     .device = device_in(table, device)};
        if (totals_in(table, taken, &block.taken) || totals_in(table, released, &block.released))
            return -1;

        warning(block.size == NONE, "%s: skipped a row with no size", table->in->name);
        ascend_add_block(t, &block);
    }
    return status;
}

int ascend_read_totals(const struct reading *run, struct timeline *t, struct table *table)
{
    (void)run;
    int component = table_column(table, "component"), device = table_column(table, "devicetype"), status;
    struct totals_columns columns = {table_column(table, "timestamp(us)"),
                                     table_column(table, "totalallocated(mb)"),
                                     table_column(table, "totalreserved(mb)")};
    if (component == NO_COLUMN || columns.ts == NO_COLUMN || columns.allocated == NO_COLUMN)
        return fail("%s: it lacks Component, Timestamp(us) or Total Allocated(MB)", table->in->name);

    while ((status = table_next(table)) > 0) {
        struct memory_totals totals = {0};
        if (totals_in(table, columns, &totals))
            return -1;
        ascend_add_totals(t, table_cell(table, component), device_in(table, device), totals);
    }
    return status;
}

void ascend_share_only_step(struct timeline *t)
{
    int64_t only = NONE;
    each_event (event, t, READ_ONLY) {
        int64_t step = detail_of(t, event)->step;
        if (step == NONE)
            continue;
        if (only != NONE && step != only)
            return;
        only = step;
    }

    t->memory_step = only;
}
