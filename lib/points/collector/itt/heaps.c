/* The calls of a program's own allocators. Each function is a pool; a block that one of them took may be
 * given back through another of the same domain. */
#include "points/collector/itt/itt.h"

static struct tp_site_ *call_site(struct handle *function, uint32_t kind)
{
    return site_of(function ? function : handle_of("heap"), kind);
}

static void begin_call(struct handle *function, uint32_t kind)
{
    if (tp_is_recording())
        tp_begin_(call_site(function, kind));
}

static void end_call(struct handle *function, uint32_t kind, void *given, void **taken, size_t size)
{
    if (!tp_is_recording())
        return;

    struct tp_site_ *site = call_site(function, kind);
    tp_memory_(site, (uintptr_t)given, taken ? (uintptr_t)*taken : 0, size);
    tp_end_(site);
}

SERVE(struct handle *, heap_function_create, (const char *name, const char *domain))
{
    return handle_of(name_in_domain(name ? name : "heap", domain).text);
}

SERVE(void, heap_allocate_begin, (struct handle * function, size_t size, int initialized))
{
    begin_call(function, TP_KIND_ALLOC_);
}

SERVE(void, heap_allocate_end, (struct handle * function, void **address, size_t size, int initialized))
{
    end_call(function, TP_KIND_ALLOC_, NULL, address, size);
}

SERVE(void, heap_free_begin, (struct handle * function, void *address))
{
    begin_call(function, TP_KIND_FREE_);
}

SERVE(void, heap_free_end, (struct handle * function, void *address))
{
    end_call(function, TP_KIND_FREE_, address, NULL, 0);
}

SERVE(void, heap_reallocate_begin, (struct handle * function, void *address, size_t size, int initialized))
{
    begin_call(function, TP_KIND_REALLOC_);
}

SERVE(void, heap_reallocate_end,
      (struct handle * function, void *address, void **fresh, size_t size, int initialized))
{
    end_call(function, TP_KIND_REALLOC_, address, fresh, size);
}
