/* The points as calls of Intel's ITT API, for VTune. Part of points.h. With no collector, ITT's handles are
 * null. */
#ifndef TRACEPIPE_POINTS_ITT_H
#define TRACEPIPE_POINTS_ITT_H

#include <ittnotify.h>

TP_INLINE_ void *tp_itt_create_(struct tp_site_ *site)
{
    switch (site->kind) {
    case TP_KIND_WAIT_:
        /* ITT knows what is waited for by an address alone. */
        __itt_sync_create(site, "tracepipe", site->text, 0);
        return site;
    case TP_KIND_FRAME_:
        return __itt_domain_create(site->text);
    case TP_KIND_COUNTER_:
        return __itt_counter_create_typed(site->text, "tracepipe", __itt_metadata_s64);
    case TP_KIND_ALLOC_:
    case TP_KIND_FREE_:
    case TP_KIND_REALLOC_:
        return __itt_heap_function_create(site->text, "tracepipe");
    default:
        return __itt_string_handle_create(site->text);
    }
}

/* ITT gives the same handle for the same name, so threads that race here agree. */
TP_INLINE_ void *tp_itt_handle_(struct tp_site_ *site)
{
    void *handle = __atomic_load_n(&site->itt, __ATOMIC_ACQUIRE);
    if (handle)
        return handle;

    handle = tp_itt_create_(site);
    __atomic_store_n(&site->itt, handle, __ATOMIC_RELEASE);
    return handle;
}

TP_INLINE_ __itt_domain *tp_itt_domain_(void)
{
    static struct tp_site_ own = {"tracepipe", TP_KIND_FRAME_, 0, 0, 0};
    return (__itt_domain *)tp_itt_handle_(&own);
}

TP_INLINE_ void tp_itt_begin_(struct tp_site_ *site)
{
    __itt_domain *domain = tp_itt_domain_();
    void *handle = domain ? tp_itt_handle_(site) : NULL;
    if (!handle)
        return;

    if (site->kind == TP_KIND_WAIT_)
        __itt_sync_prepare(handle);
    else if (site->kind == TP_KIND_ALLOC_)
        __itt_heap_allocate_begin(handle, 0, 0);
    else if (site->kind == TP_KIND_FREE_)
        __itt_heap_free_begin(handle, 0);
    else if (site->kind == TP_KIND_REALLOC_)
        __itt_heap_reallocate_begin(handle, 0, 0, 0);
    else
        __itt_task_begin(domain, __itt_null, __itt_null, (__itt_string_handle *)handle);
}

TP_INLINE_ void tp_itt_end_(struct tp_site_ *site)
{
    __itt_domain *domain = tp_itt_domain_();
    if (!domain)
        return;

    if (site->kind == TP_KIND_WAIT_)
        __itt_sync_acquired(site);
    else
        __itt_task_end(domain);
}

TP_INLINE_ void tp_itt_frame_(struct tp_site_ *site, uint64_t number, int ends)
{
    __itt_domain *domain = (__itt_domain *)tp_itt_handle_(site);
    if (!domain)
        return;

    __itt_id id = __itt_id_make(&tp_state_, number);
    if (ends) {
        __itt_frame_end_v3(domain, &id);
        __itt_id_destroy(domain, id);
    } else {
        __itt_id_create(domain, id);
        __itt_frame_begin_v3(domain, &id);
    }
}

TP_INLINE_ void tp_itt_event_(struct tp_site_ *site)
{
    __itt_domain *domain = tp_itt_domain_();
    if (domain)
        __itt_marker(domain, __itt_null, (__itt_string_handle *)tp_itt_handle_(site), __itt_scope_track);
}

TP_INLINE_ void tp_itt_counter_(struct tp_site_ *site, int64_t value)
{
    __itt_counter counter = (__itt_counter)tp_itt_handle_(site);
    if (counter)
        __itt_counter_set_value(counter, &value);
}

TP_INLINE_ void tp_itt_pool_(struct tp_site_ *site, uintptr_t given, uintptr_t taken, size_t size)
{
    void *pool = tp_itt_domain_() ? tp_itt_handle_(site) : NULL;
    if (!pool)
        return;

    void *address = (void *)taken;
    if (site->kind == TP_KIND_ALLOC_)
        __itt_heap_allocate_end(pool, &address, size, 0);
    else if (site->kind == TP_KIND_FREE_)
        __itt_heap_free_end(pool, (void *)given);
    else
        __itt_heap_reallocate_end(pool, (void *)given, &address, size, 0);
}

TP_INLINE_ void tp_itt_pause_(int paused)
{
    if (paused)
        __itt_pause();
    else
        __itt_resume();
}

TP_INLINE_ void tp_itt_thread_name_(const char *text)
{
    __itt_thread_set_name(text);
}

TP_INLINE_ void tp_itt_thread_ignore_(void)
{
    __itt_thread_ignore();
}

#endif
