/* Tasks, markers, regions and frames. Unlike NVTX, ITT has one stack of tasks for a thread: an end closes the
 * latest begin, of whichever domain. */
#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "points/collector/itt/itt.h"

enum { KNOWN_FUNCTIONS = 256 };

/* The function's symbol if it is exported; else its file and offset, which addr2line takes. */
static struct name_text function_name(const void *function)
{
    struct name_text name;
    Dl_info info;
    int saved_errno = errno;

    if (!dladdr(function, &info))
        snprintf(name.text, sizeof name.text, "%p", function);
    else if (info.dli_sname && info.dli_saddr == function)
        snprintf(name.text, sizeof name.text, "%s", info.dli_sname);
    else
        snprintf(name.text, sizeof name.text, "%s+%#tx", basename(info.dli_fname),
                 (const char *)function - (const char *)info.dli_fbase);

    errno = saved_errno;
    return name;
}

/* dladdr searches a whole symbol table, so each thread remembers its answers. */
static struct handle *handle_of_function(const void *function)
{
    static _Thread_local struct known_function {
        const void *function;
        struct handle *handle;
    } known[KNOWN_FUNCTIONS];

    struct known_function *slot = &known[tp_spread((uintptr_t)function) % KNOWN_FUNCTIONS];
    if (!slot->handle || slot->function != function)
        *slot = (struct known_function){function, handle_of(function_name(function).text)};
    return slot->handle;
}

SERVE(void, task_begin, (const __itt_domain *domain, __itt_id id, __itt_id parent, __itt_string_handle *name))
{
    if (tp_is_recording())
        tp_begin_(site_of(handle_of_string(name), TP_KIND_TASK_));
}

SERVE(void, task_begin_fn, (const __itt_domain *domain, __itt_id id, __itt_id parent, void *function))
{
    if (tp_is_recording())
        tp_begin_(site_of(handle_of_function(function), TP_KIND_TASK_));
}

SERVE(void, task_end, (const __itt_domain *domain))
{
    if (tp_is_recording())
        tp_end_(NULL);
}

SERVE(void, task_begin_ex,
      (const __itt_domain *domain, __itt_clock_domain *clock, unsigned long long timestamp, __itt_id id,
       __itt_id parent, __itt_string_handle *name))
{
    if (tp_is_recording())
        tp_begin_at(site_of(handle_of_string(name), TP_KIND_TASK_), moment_of(clock, timestamp));
}

SERVE(void, task_begin_fn_ex,
      (const __itt_domain *domain, __itt_clock_domain *clock, unsigned long long timestamp, __itt_id id,
       __itt_id parent, void *function))
{
    if (tp_is_recording())
        tp_begin_at(site_of(handle_of_function(function), TP_KIND_TASK_), moment_of(clock, timestamp));
}

SERVE(void, task_end_ex,
      (const __itt_domain *domain, __itt_clock_domain *clock, unsigned long long timestamp))
{
    if (tp_is_recording())
        tp_end_at(moment_of(clock, timestamp));
}

SERVE(void, marker, (const __itt_domain *domain, __itt_id id, __itt_string_handle *name, __itt_scope scope))
{
    tp_event_(site_of(handle_of_string(name), TP_KIND_EVENT_));
}

SERVE(void, marker_ex,
      (const __itt_domain *domain, __itt_clock_domain *clock, unsigned long long timestamp, __itt_id id,
       __itt_string_handle *name, __itt_scope scope))
{
    struct tp_moment moment = moment_of(clock, timestamp);
    tp_emit(TP_INSTANT, tp_site_id(site_of(handle_of_string(name), TP_KIND_EVENT_)),
            (struct tp_values){.ticks = moment.ticks, .shift = moment.shift});
}

/* ITT's ids have three parts, and ours one. */
static uint64_t number_of(const __itt_id *id)
{
    return id ? id->d1 * 0x9e3779b97f4a7c15U + id->d2 + (id->d3 << 32) : 0;
}

static uint32_t frame_name(struct handle *handle)
{
    return tp_site_id(site_of(handle, TP_KIND_FRAME_));
}

static void emit_frame(enum tp_operation operation, uint32_t name, uint64_t id, struct tp_moment moment)
{
    tp_emit(operation, name, (struct tp_values){.ticks = moment.ticks, .id = id, .shift = moment.shift});
}

/* Regions and overlapped tasks are frames that end by their id alone, which name 0 stands for. */
SERVE(void, region_begin,
      (const __itt_domain *domain, __itt_id id, __itt_id parent, __itt_string_handle *name))
{
    tp_frame_(site_of(handle_of_string(name), TP_KIND_FRAME_), number_of(&id), false);
}

SERVE(void, region_end, (const __itt_domain *domain, __itt_id id))
{
    emit_frame(TP_FRAME_END, 0, number_of(&id), tp_now());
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

SERVE(void, task_begin_overlapped_ex,
      (const __itt_domain *domain, __itt_clock_domain *clock, unsigned long long timestamp, __itt_id id,
       __itt_id parent, __itt_string_handle *name))
{
    emit_frame(TP_FRAME_BEGIN, frame_name(handle_of_string(name)), number_of(&id),
               moment_of(clock, timestamp));
}

SERVE(void, task_end_overlapped_ex,
      (const __itt_domain *domain, __itt_clock_domain *clock, unsigned long long timestamp, __itt_id id))
{
    emit_frame(TP_FRAME_END, 0, number_of(&id), moment_of(clock, timestamp));
}

SERVE(void, frame_begin_v3, (const __itt_domain *domain, __itt_id *id))
{
    tp_frame_(site_of(handle_of_domain(domain), TP_KIND_FRAME_), number_of(id), false);
}

SERVE(void, frame_end_v3, (const __itt_domain *domain, __itt_id *id))
{
    tp_frame_(site_of(handle_of_domain(domain), TP_KIND_FRAME_), number_of(id), true);
}

/* Its start is its id, since the given one may be NULL for frames that overlap. */
SERVE(void, frame_submit_v3,
      (const __itt_domain *domain, __itt_id *id, __itt_timestamp begin, __itt_timestamp end))
{
    uint32_t name = frame_name(handle_of_domain(domain));
    emit_frame(TP_FRAME_BEGIN, name, begin, moment_of(NULL, begin));
    emit_frame(TP_FRAME_END, name, begin, moment_of(NULL, end));
}
