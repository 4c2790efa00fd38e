/* Ranges and marks, once their text is known. */
#include "points/collector/nvtx/nvtx.h"

/* A thread tracks its level in this many domains at once. Ranges in further ones are still recorded. */
enum { MAX_OPEN_DOMAINS = 64 };

struct open_ranges {
    uint32_t domain;
    int count; /* 0 in a free entry */
};

static _Thread_local struct open_ranges open_ranges[MAX_OPEN_DOMAINS];
static _Thread_local size_t entries_used;

/* The domain's entry, else a free one, else NULL. */
static struct open_ranges *ranges_in(uint32_t domain)
{
    struct open_ranges *free_entry = NULL;
    for (struct open_ranges *entry = open_ranges; entry < open_ranges + entries_used; entry++) {
        if (entry->domain == domain)
            return entry;
        if (!entry->count)
            free_entry = entry;
    }

    if (!free_entry && entries_used < MAX_OPEN_DOMAINS)
        free_entry = &open_ranges[entries_used++];
    if (free_entry)
        free_entry->domain = domain;
    return free_entry;
}

static struct tp_site_ site_named(const char *text, uint32_t kind)
{
    return (struct tp_site_){.text = text ? text : "", .kind = kind};
}

int nvtx_push(nvtxDomainHandle_t domain, const char *text)
{
    struct open_ranges *open = ranges_in(domain_id(domain));
    struct tp_site_ site = site_named(text, TP_KIND_TASK_);

    if (domain) {
        uint32_t name = tp_site_id(&site);
        tp_emit(TP_BEGIN, name, (struct tp_values){.ticks = tp_ticks(), .stack = domain_id(domain)});
    } else {
        tp_begin_(&site);
    }

    return open ? open->count++ : NVTX_NO_PUSH_POP_TRACKING;
}

int nvtx_pop(nvtxDomainHandle_t domain)
{
    if (domain)
        tp_emit(TP_END, 0, (struct tp_values){.ticks = tp_ticks(), .stack = domain_id(domain)});
    else
        tp_end_(NULL);

    struct open_ranges *open = ranges_in(domain_id(domain));
    if (!open)
        return NVTX_NO_PUSH_POP_TRACKING;
    return open->count ? --open->count : -1;
}

nvtxRangeId_t nvtx_start(const char *text)
{
    static uint64_t ranges;
    uint64_t range = __atomic_add_fetch(&ranges, 1, __ATOMIC_RELAXED);

    struct tp_site_ site = site_named(text, TP_KIND_FRAME_);
    tp_frame_(&site, range, false);
    return range;
}

void nvtx_end(nvtxRangeId_t range)
{
    tp_emit(TP_FRAME_END, 0, (struct tp_values){.ticks = tp_ticks(), .id = range});
}

void nvtx_mark(const char *text)
{
    struct tp_site_ site = site_named(text, TP_KIND_EVENT_);
    tp_event_(&site);
}
