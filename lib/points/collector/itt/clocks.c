/* Clock domains: a program's own clocks, such as a device's, by which the calls that end in _ex give their
 * times. */
#include <stdlib.h>

#include "points/collector/itt/itt.h"

/* A time further from its clock's base than this, which is about 30 years, cannot be true. */
static const double FURTHEST_NS = 1e18;

struct clock {
    __itt_clock_domain domain; /* its `next` leads to the other clocks */
    uint64_t base_ticks;       /* ours, when the program's clock read its `clock_base` */
};

static __itt_clock_domain *clocks;

/* The callback is the program's, so it runs outside the lock. */
static void synchronize(struct clock *clock)
{
    __itt_clock_info info = {0};
    clock->domain.fn(&info, clock->domain.fn_data);
    uint64_t ticks = tp_ticks();

    struct tp_held held = tp_lock();
    clock->domain.info = info;
    clock->base_ticks = ticks;
    tp_unlock(held);
}

struct tp_moment moment_of(const __itt_clock_domain *domain, unsigned long long timestamp)
{
    if (timestamp == __itt_timestamp_none || (!domain && !timestamp))
        return tp_now();
    if (!domain)
        return (struct tp_moment){.ticks = timestamp};

    struct tp_held held = tp_lock();
    __itt_clock_info info = domain->info;
    uint64_t base_ticks = ((const struct clock *)domain)->base_ticks;
    tp_unlock(held);

    if (!info.clock_freq)
        return tp_now();

    double shift = (double)(int64_t)(timestamp - info.clock_base) * 1e9 / (double)info.clock_freq;
    if (shift < -FURTHEST_NS || shift > FURTHEST_NS)
        return tp_now();
    return (struct tp_moment){.ticks = base_ticks, .shift = (int64_t)shift};
}

SERVE(__itt_timestamp, get_timestamp, (void))
{
    return tp_ticks();
}

SERVE(__itt_clock_domain *, clock_domain_create, (__itt_get_clock_info_fn callback, void *data))
{
    struct clock *clock = callback ? calloc(1, sizeof *clock) : NULL;
    if (!clock)
        return NULL;

    clock->domain.fn = callback;
    clock->domain.fn_data = data;
    synchronize(clock);

    struct tp_held held = tp_lock();
    clock->domain.next = clocks;
    __atomic_store_n(&clocks, &clock->domain, __ATOMIC_RELEASE);
    tp_unlock(held);

    return &clock->domain;
}

SERVE(void, clock_domain_reset, (void))
{
    for (__itt_clock_domain *domain = __atomic_load_n(&clocks, __ATOMIC_ACQUIRE); domain;
         domain = domain->next)
        synchronize((struct clock *)domain);
}
