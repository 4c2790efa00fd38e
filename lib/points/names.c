/* The names of a process's points, and the lock. */
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#include "points/internal.h"

enum { SLOTS = 2 * TP_MAX_NAMES, TEXT_SIZE = 16 << 20 };

struct table {
    struct tp_name names[TP_MAX_NAMES]; /* by id */
    uint32_t slots[SLOTS];              /* ids, by hash; 0 is free */
    char text[TEXT_SIZE];
};

static struct table *table;
static uint32_t count;
static size_t text_used;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

struct tp_held tp_lock(void)
{
    struct tp_held held = {.saved_errno = errno};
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

/* FNV-1a. */
static uint32_t hash_name(uint16_t kind, const char *text, uint16_t length)
{
    uint32_t hash = 2166136261U + kind;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)text[i]) * 16777619U;
    return hash;
}

static uint32_t find_or_add(uint16_t kind, const char *text, uint16_t length)
{
    uint32_t slot = hash_name(kind, text, length) % SLOTS;
    for (; table->slots[slot]; slot = (slot + 1) % SLOTS) {
        const struct tp_name *name = &table->names[table->slots[slot]];
        if (name->kind == kind && name->length == length && memcmp(name->text, text, length) == 0)
            return table->slots[slot];
    }

    if (count + 1 == TP_MAX_NAMES || text_used + length >= TEXT_SIZE)
        return 0;

    const char *copy = memcpy(table->text + text_used, text, length);
    text_used += length + 1U;

    table->slots[slot] = ++count;
    table->names[count] = (struct tp_name){.text = copy, .kind = kind, .length = length};
    return count;
}

uint32_t tp_intern(uint32_t kind, const char *text)
{
    uint16_t length = (uint16_t)strnlen(text, TP_LONGEST_NAME);

    struct tp_held held = tp_lock();
    if (!table)
        table = tp_pages(sizeof *table);
    uint32_t id = table ? find_or_add((uint16_t)kind, text, length) : 0;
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
