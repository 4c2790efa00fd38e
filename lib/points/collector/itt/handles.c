/* Starting, pausing, threads, and the handles of names. */
#include <stdlib.h>

#include "points/collector/itt/itt.h"

static struct handle *handles[TP_MAX_NAMES]; /* by the id of their text */

static struct handle *make_handle(const char *text)
{
    struct handle *handle = calloc(1, sizeof *handle);
    if (!handle)
        return NULL;

    handle->domain = (__itt_domain){.flags = 1, .nameA = text, .extra2 = handle};
    handle->string = (__itt_string_handle){.strA = text, .extra2 = handle};
    handle->counter = (struct itt_counter){.name = text, .extra2 = handle};
    for (uint32_t kind = 0; kind < TP_KIND_THREAD_; kind++)
        handle->sites[kind] = (struct tp_site_){.text = text, .kind = kind};
    return handle;
}

struct handle *handle_of(const char *text)
{
    uint32_t id = tp_intern(TP_KIND_TASK_, text ? text : "");
    if (!id)
        return NULL;

    struct tp_held held = tp_lock();
    if (!handles[id])
        handles[id] = make_handle(tp_name_of(id)->text);
    struct handle *handle = handles[id];
    tp_unlock(held);

    return handle;
}

struct tp_site_ *site_of(struct handle *handle, uint32_t kind)
{
    static struct tp_site_ nameless = {.text = "unnamed"};
    return handle ? &handle->sites[kind] : &nameless;
}

struct handle *handle_of_string(const __itt_string_handle *string)
{
    if (!string)
        return handle_of(NULL);
    return string->extra2 ? string->extra2 : handle_of(string->strA);
}

struct handle *handle_of_domain(const __itt_domain *domain)
{
    return domain->extra2 ? domain->extra2 : handle_of(domain->nameA);
}

__attribute__((constructor)) static void start(void)
{
    tp_start("itt");
}

SERVE(const char *, api_version, (void))
{
    return "tracepipe";
}

SERVE(__itt_domain *, domain_create, (const char *name))
{
    struct handle *handle = handle_of(name);
    return handle ? &handle->domain : NULL;
}

SERVE(__itt_string_handle *, string_handle_create, (const char *name))
{
    struct handle *handle = handle_of(name);
    return handle ? &handle->string : NULL;
}

SERVE(void, pause, (void))
{
    tp_pause_(true);
}

SERVE(void, resume, (void))
{
    tp_pause_(false);
}

SERVE(void, thread_set_name, (const char *name))
{
    tp_thread_name_(name ? name : "", false);
}

SERVE(void, thread_ignore, (void))
{
    if (tp_is_recording())
        tp_thread_ignore_();
}
