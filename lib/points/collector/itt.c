/* An ITT collector: the library that INTEL_LIBITTNOTIFY64 names. ITT finds each call that it serves by its
 * name. */
#include <ittnotify.h>
#include <stdlib.h>
#include <string.h>

#include "points/internal.h"

/* The header makes macros of these names, so they are given as symbols. */
#define SERVE(result, name, parameters) \
    __attribute__((visibility("default"))) result serve_##name parameters __asm__("__itt_" #name); \
    result serve_##name parameters

enum { HANDLES = 1 << 18, SYNC_SLOTS = 1 << 14 };

/* All that ITT hands back for one text. They are made once, and live as long as the process. */
struct handle {
    __itt_domain domain;
    __itt_string_handle string;
    struct tp_site_ sites[TP_KIND_THREAD_];
    bool real; /* a counter of doubles */
};

static struct handle *handles[HANDLES];
/* The names of what threads wait on, by address. A collision only costs a name. */
static struct {
    void *address;
    struct handle *name;
} syncs[SYNC_SLOTS];
static _Thread_local bool waiting;

static bool recording(void)
{
    return __atomic_load_n(&tp_state_, __ATOMIC_RELAXED);
}

static struct handle *handle_of(const char *text)
{
    uint32_t id = tp_intern(TP_KIND_TASK_, text ? text : "", text ? strlen(text) : 0);
    struct tp_held held = tp_lock();
    struct handle *h = handles[id];
    if (id && !h && (h = handles[id] = calloc(1, sizeof *h))) {
        h->domain = (__itt_domain){.flags = 1, .nameA = tp_name_of(id)->text, .extra2 = h};
        h->string = (__itt_string_handle){.strA = h->domain.nameA, .extra2 = h};
        for (uint32_t kind = 0; kind < TP_KIND_THREAD_; kind++)
            h->sites[kind] = (struct tp_site_){.text = h->domain.nameA, .kind = kind};
    }
    tp_unlock(held);
    return h;
}

/* A handle that was made before this collector was loaded is ITT's own, and has only its text. */
static struct tp_site_ *site_of(void *own, const char *text, uint32_t kind)
{
    static struct tp_site_ unnamed = {.text = "unnamed"};
    struct handle *h = own ? own : handle_of(text);
    return h ? &h->sites[kind] : &unnamed;
}

#define OF_STRING(name, kind) site_of((name) ? (name)->extra2 : NULL, (name) ? (name)->strA : NULL, kind)
#define OF_DOMAIN(domain) site_of((domain)->extra2, (domain)->nameA, TP_KIND_FRAME_)
#define WHEN_RECORDING(call) (recording() ? (void)(call) : (void)0)

static uint64_t number_of(const __itt_id *id)
{
    return id ? id->d1 * 0x9e3779b97f4a7c15U + id->d2 + (id->d3 << 32) : 0;
}

SERVE(const char *, api_version, (void))
{
    return "tracepipe";
}

__attribute__((constructor)) static void start(void)
{
    tp_start("itt");
}

SERVE(__itt_domain *, domain_create, (const char *name))
{
    struct handle *h = handle_of(name);
    return h ? &h->domain : NULL;
}

SERVE(__itt_string_handle *, string_handle_create, (const char *name))
{
    struct handle *h = handle_of(name);
    return h ? &h->string : NULL;
}

SERVE(void, pause, (void))
{
    tp_pause_(1);
}
SERVE(void, resume, (void))
{
    tp_pause_(0);
}
SERVE(void, thread_set_name, (const char *name))
{
    tp_thread_name_(name ? name : "", 0);
}
SERVE(void, thread_ignore, (void))
{
    WHEN_RECORDING(tp_thread_ignore_());
}
SERVE(__itt_timestamp, get_timestamp, (void))
{
    return tp_ticks();
}

SERVE(void, task_begin, (const __itt_domain *domain, __itt_id id, __itt_id parent, __itt_string_handle *name))
{
    WHEN_RECORDING(tp_begin_(OF_STRING(name, TP_KIND_TASK_)));
}
SERVE(void, task_end, (const __itt_domain *domain))
{
    WHEN_RECORDING(tp_end_(NULL));
}
SERVE(void, marker, (const __itt_domain *domain, __itt_id id, __itt_string_handle *name, __itt_scope scope))
{
    tp_event_(OF_STRING(name, TP_KIND_EVENT_));
}

/* Regions and overlapped tasks end by their id alone, which name 0 stands for. */
SERVE(void, region_begin,
      (const __itt_domain *domain, __itt_id id, __itt_id parent, __itt_string_handle *name))
{
    tp_frame_(OF_STRING(name, TP_KIND_FRAME_), number_of(&id), 0);
}
SERVE(void, region_end, (const __itt_domain *domain, __itt_id id))
{
    tp_emit_at(TP_FRAME_END, 0, tp_ticks(), number_of(&id), 0);
}
SERVE(void, task_begin_overlapped,
      (const __itt_domain *domain, __itt_id id, __itt_id parent, __itt_string_handle *name))
{
    serve_region_begin(domain, id, parent, name);
}
SERVE(void, task_end_overlapped, (const __itt_domain *domain, __itt_id id))
{
    serve_region_end(domain, id);
}
SERVE(void, frame_begin_v3, (const __itt_domain *domain, __itt_id *id))
{
    tp_frame_(OF_DOMAIN(domain), number_of(id), 0);
}
SERVE(void, frame_end_v3, (const __itt_domain *domain, __itt_id *id))
{
    tp_frame_(OF_DOMAIN(domain), number_of(id), 1);
}

SERVE(void, frame_submit_v3,
      (const __itt_domain *domain, __itt_id *id, __itt_timestamp begin, __itt_timestamp end))
{
    const char *text = domain->nameA ? domain->nameA : "";
    uint32_t name = tp_intern(TP_KIND_FRAME_, text, strlen(text));
    tp_emit_at(TP_FRAME_BEGIN, name, begin, begin, 0);
    tp_emit_at(TP_FRAME_END, name, end == __itt_timestamp_none ? tp_ticks() : end, begin, 0);
}

SERVE(void *, counter_create, (const char *name, const char *domain))
{
    return handle_of(name);
}

SERVE(void *, counter_create_typed, (const char *name, const char *domain, __itt_metadata_type type))
{
    struct handle *h = type == __itt_metadata_unknown || type == __itt_metadata_u64 ||
                               type == __itt_metadata_s64 || type == __itt_metadata_double
                           ? handle_of(name)
                           : NULL;
    if (h && type == __itt_metadata_double)
        h->real = true;
    return h;
}

static void count(struct handle *counter, int64_t n, int adds)
{
    if (counter)
        tp_counter_(&counter->sites[TP_KIND_COUNTER_], n, adds);
}

SERVE(void, counter_inc, (struct handle * counter))
{
    count(counter, 1, 1);
}
SERVE(void, counter_dec, (struct handle * counter))
{
    count(counter, -1, 1);
}
SERVE(void, counter_inc_delta, (struct handle * counter, unsigned long long n))
{
    count(counter, (int64_t)n, 1);
}
SERVE(void, counter_dec_delta, (struct handle * counter, unsigned long long n))
{
    count(counter, (int64_t)-n, 1);
}

SERVE(void, counter_set_value, (struct handle * counter, void *value))
{
    uint64_t bits;
    if (!counter || !value)
        return;
    memcpy(&bits, value, sizeof bits);
    if (counter->real)
        tp_emit_at(TP_REAL_VALUE,
                   tp_intern(TP_KIND_COUNTER_, counter->string.strA, strlen(counter->string.strA)),
                   tp_ticks(), bits, 0);
    else
        count(counter, (int64_t)bits, 0);
}

static size_t sync_slot(const void *address)
{
    return (uintptr_t)address * 0x9e3779b97f4a7c15U >> 40 & (SYNC_SLOTS - 1);
}

SERVE(void, sync_create, (void *address, const char *type, const char *name, int attribute))
{
    __atomic_store_n(&syncs[sync_slot(address)].name, handle_of(name && *name ? name : type),
                     __ATOMIC_RELEASE);
    __atomic_store_n(&syncs[sync_slot(address)].address, address, __ATOMIC_RELEASE);
}

/* A thread waits for one thing at a time, and may acquire without having prepared. */
SERVE(void, sync_prepare, (void *address))
{
    bool known = __atomic_load_n(&syncs[sync_slot(address)].address, __ATOMIC_ACQUIRE) == address;
    if (!waiting && recording())
        tp_begin_(site_of(known ? __atomic_load_n(&syncs[sync_slot(address)].name, __ATOMIC_ACQUIRE) : NULL,
                          "wait", TP_KIND_WAIT_));
    waiting = true;
}

SERVE(void, sync_acquired, (void *address))
{
    if (waiting && recording())
        tp_end_(NULL);
    waiting = false;
}

SERVE(void, sync_cancel, (void *address))
{
    serve_sync_acquired(address);
}

static void end_pool_call(struct handle *pool, uint32_t kind, void *given, void **taken, size_t size)
{
    struct tp_site_ *site = site_of(pool, "heap", kind);
    WHEN_RECORDING((tp_memory_(site, (uintptr_t)given, taken ? (uintptr_t)*taken : 0, size), tp_end_(site)));
}

SERVE(void *, heap_function_create, (const char *name, const char *domain))
{
    return handle_of(name);
}
SERVE(void, heap_allocate_begin, (struct handle * pool, size_t size, int initialized))
{
    WHEN_RECORDING(tp_begin_(site_of(pool, "heap", TP_KIND_ALLOC_)));
}
SERVE(void, heap_allocate_end, (struct handle * pool, void **address, size_t size, int initialized))
{
    end_pool_call(pool, TP_KIND_ALLOC_, NULL, address, size);
}
SERVE(void, heap_free_begin, (struct handle * pool, void *address))
{
    WHEN_RECORDING(tp_begin_(site_of(pool, "heap", TP_KIND_FREE_)));
}
SERVE(void, heap_free_end, (struct handle * pool, void *address))
{
    end_pool_call(pool, TP_KIND_FREE_, address, NULL, 0);
}
SERVE(void, heap_reallocate_begin, (struct handle * pool, void *address, size_t size, int initialized))
{
    WHEN_RECORDING(tp_begin_(site_of(pool, "heap", TP_KIND_REALLOC_)));
}
SERVE(void, heap_reallocate_end,
      (struct handle * pool, void *address, void **fresh, size_t size, int initialized))
{
    end_pool_call(pool, TP_KIND_REALLOC_, address, fresh, size);
}
