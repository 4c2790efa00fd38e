/* The names of a process's points, and the lock. */
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#include "points/internal.h"

enum {
    MOST_NAMES = 1 << 18,
    SLOTS = 2 * MOST_NAMES,
    TEXT_SIZE = 16 << 20,
    LONGEST_NAME = 1000,
    RANGE_SLOTS = 1 << 14
};

/* Pages that are never touched cost nothing. */
static struct table {
    struct tp_name names[MOST_NAMES];
    uint32_t slots[SLOTS];
    struct open_range {
        uint64_t name, id, range;
    } ranges[RANGE_SLOTS];
    char text[TEXT_SIZE];
} * table;

static uint32_t count;
static size_t text_used;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

struct tp_held tp_lock(void)
{
    struct tp_held held = {errno, 0};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &held.cancel_state);
    pthread_mutex_lock(&lock);
    return held;
}

void tp_unlock(struct tp_held held)
{
    pthread_mutex_unlock(&lock);
    pthread_setcancelstate(held.cancel_state, NULL);
    errno = held.saved_errno;
}

void *tp_pages(size_t size)
{
    void *pages =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

static uint32_t find_or_add(uint16_t kind, const char *text, uint16_t length)
{
    uint32_t hash = 2166136261U + kind, *slot;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)text[i]) * 16777619U;
    for (; *(slot = &table->slots[hash % SLOTS]); hash++) {
        const struct tp_name *name = &table->names[*slot];
        if (name->kind == kind && name->length == length && memcmp(name->text, text, length) == 0)
            return *slot;
    }
    if (count + 1 == MOST_NAMES || text_used + length >= TEXT_SIZE)
        return 0;
    table->names[++count] =
        (struct tp_name){memcpy(table->text + text_used, text, length), kind, length, 0, 0};
    text_used += length + 1U;
    return *slot = count;
}

uint32_t tp_intern(uint32_t kind, const char *text, size_t length)
{
    struct tp_held held = tp_lock();
    if (!table)
        table = tp_pages(sizeof *table);
    uint32_t id =
        table ? find_or_add((uint16_t)kind, text, (uint16_t)(length < LONGEST_NAME ? length : LONGEST_NAME))
              : 0;
    tp_unlock(held);
    return id;
}

struct tp_name *tp_name_of(uint32_t id)
{
    return &table->names[id];
}

uint32_t tp_name_count(void)
{
    return count;
}

uint64_t tp_frame_range_(struct tp_site_ *site, uint64_t id, uint64_t range)
{
    enum { NEARBY = 64 };
    uint64_t name = tp_intern(site->kind, site->text, strlen(site->text)), found = 0;
    struct tp_held held = tp_lock();
    for (uint64_t i = 0, first = (id + name) * 0x9e3779b97f4a7c15U >> 40; name && i < NEARBY && !found; i++) {
        struct open_range *open = &table->ranges[(first + i) % RANGE_SLOTS];
        if (range ? !open->range : open->range && open->name == name && open->id == id) {
            found = range ? range : open->range;
            *open = (struct open_range){name, id, range};
        }
    }
    tp_unlock(held);
    return found;
}
