/* For the NVTX back end: the id that NVTX gave the range of each open frame. */
#include "points/internal.h"

/* A frame is kept in one of the slots near its hash. If all of those are taken, its range never ends. */
enum { SLOTS = 1 << 14, NEARBY = 64 };

struct open_frame {
    uint64_t name, id;
    uint64_t range; /* 0 in a free slot */
};

static struct open_frame *slots;

static struct open_frame *nearby(uint64_t name, uint64_t id, uint64_t distance)
{
    return &slots[(tp_spread(id + name) + distance) % SLOTS];
}

static uint64_t keep(struct open_frame frame)
{
    for (uint64_t distance = 0; distance < NEARBY; distance++) {
        struct open_frame *slot = nearby(frame.name, frame.id, distance);
        if (!slot->range) {
            *slot = frame;
            return frame.range;
        }
    }
    return 0;
}

static uint64_t take_back(uint64_t name, uint64_t id)
{
    for (uint64_t distance = 0; distance < NEARBY; distance++) {
        struct open_frame *slot = nearby(name, id, distance);
        uint64_t range = slot->range;
        if (range && slot->name == name && slot->id == id) {
            slot->range = 0;
            return range;
        }
    }
    return 0;
}

uint64_t tp_frame_range_(struct tp_site_ *site, uint64_t id, uint64_t range)
{
    uint64_t name = tp_site_id(site);
    uint64_t found = 0;

    struct tp_held held = tp_lock();
    if (!slots)
        slots = tp_pages(SLOTS * sizeof *slots);
    if (slots && name)
        found = range ? keep((struct open_frame){name, id, range}) : take_back(name, id);
    tp_unlock(held);

    return found;
}
