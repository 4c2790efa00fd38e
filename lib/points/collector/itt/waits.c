/* Waits for a program's own locks and barriers. */
#include "points/collector/itt/itt.h"

enum { SLOTS = 1 << 14 };

/* The names of what threads wait on, by address. A collision only costs a name. */
static struct sync_object {
    void *address;
    struct handle *name;
} objects[SLOTS];

/* A thread waits for one thing at a time, and may acquire without having prepared. */
static _Thread_local bool waiting;

static struct sync_object *slot_of(const void *address)
{
    return &objects[tp_spread((uintptr_t)address) % SLOTS];
}

static struct handle *name_of(const void *address)
{
    struct sync_object *object = slot_of(address);
    if (address && __atomic_load_n(&object->address, __ATOMIC_ACQUIRE) == address)
        return __atomic_load_n(&object->name, __ATOMIC_ACQUIRE);
    return handle_of("wait");
}

SERVE(void, sync_create, (void *address, const char *type, const char *name, int attribute))
{
    struct sync_object *object = slot_of(address);
    __atomic_store_n(&object->name, handle_of(name && *name ? name : type), __ATOMIC_RELEASE);
    __atomic_store_n(&object->address, address, __ATOMIC_RELEASE);
}

SERVE(void, sync_prepare, (void *address))
{
    if (!waiting && tp_is_recording())
        tp_begin_(site_of(name_of(address), TP_KIND_WAIT_));
    waiting = true;
}

SERVE(void, sync_acquired, (void *address))
{
    if (waiting && tp_is_recording())
        tp_end_(NULL);
    waiting = false;
}

SERVE(void, sync_cancel, (void *address))
{
    serve_sync_acquired(address);
}
