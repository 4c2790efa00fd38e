/* trace-memory: `allocation` records and the counters of their totals in, in time order; `memory_peak`,
 * `memory_live` and `memory_step` records out. It holds the blocks that are live, and a sum for each
 * operator, line and step.
 *
 *     trace-read PROFILE_DIR | trace-memory | trace-write --type memory_live
 */
#include "cli/filter.h"
#include "write/memory_records.h"

static struct filter filter;
static struct memory_use memory;

static const struct option_row options[] = {{0}};

static const struct command command = {
    "trace-memory",
    "[FILE]...",
    "Find the peak of each device's memory, what fills it, and how it grows.",
    "trace-read PROFILE_DIR | trace-memory | trace-write --type memory_live",
    "records from trace-read",
    options,
    filter_options};

static void warn_of_flaws(const struct memory_pool *pool)
{
    if (pool->is_out_of_order) {
        warning(
            1,
            "a device's allocations are not in time order, so only its peak is given; put `trace-sort -k ts` "
            "before this command");
        return;
    }

    warning((size_t)pool->unmatched_frees,
            "a free has no allocation in the profile; its block counts as there before the recording began");
    warning(pool->peak.allocated == NONE,
            "left out a device whose allocator gives no totals; record with a newer "
            "PyTorch");

    live_rows rows = live_at_peak(pool);
    warning(pool->has_blocks && pool->peak.allocated > 0 && !rows.n,
            "a device's blocks add up to more than its peak, so frees are missing, and what is live is not "
            "given");
    vec_free(&rows);
}

int main(int argc, char **argv)
{
    filter_start(&filter, &command, argc, argv);
    while (filter_next(&filter))
        filter_check(&filter, memory_take_record(&memory, &filter.record));

    if (!memory_write(&memory, WITH_LIVE, &cli_out))
        say("no memory events in the input; record with profile_memory=True");
    vec_each (pool, &memory.pools)
        warn_of_flaws(pool);
    return cli_finish();
}
