#include "read/rocprof/records.h"

const struct rocprof_record no_rocprof_record = {NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE};

void rocprof_add_gpu(struct rocprof_process *r, int64_t agent, int64_t device, struct str product)
{
    *map_at(&r->devices, KEY(agent)) = device;
    *map_at(&r->products, KEY(device)) = timeline_name(&r->process->t, product);
}

/* The symbol is that of the kernel's descriptor, which adds a suffix. */
uint32_t rocprof_kernel_name(struct rocprof_process *r, struct str symbol)
{
    static const char *const suffixes[] = {" [clone .kd]", " (.kd)", ".kd"};

    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (str_ends(symbol, suffixes[i]))
            symbol.n -= strlen(suffixes[i]);
    return timeline_name(&r->process->t, symbol);
}

static int64_t device_of(const struct rocprof_process *r, int64_t agent)
{
    const int64_t *device = map_find(&r->devices, KEY(agent));
    return device ? *device : agent;
}

static struct gpu_event event_of(const struct rocprof_record *record, uint32_t name, uint32_t lane)
{
    return (struct gpu_event){.start = record->start,
                              .end = record->end,
                              .correlation = record->correlation,
                              .name = name,
                              .lane = lane};
}

/* Stream 0 is the default stream, but also any that the profiler could not tell. Then the queues differ. */
static uint32_t kernel_lane(struct rocprof_process *r, const struct rocprof_record *record)
{
    int64_t device = device_of(r, record->agent);
    if (record->stream == NONE)
        return gpu_queue(r->process, device, record->queue);
    if (record->stream != 0)
        return gpu_stream(r->process, device, record->stream);

    if (!map_find(&r->default_queues, KEY(device)))
        *map_at(&r->default_queues, KEY(device)) = record->queue;
    if (*map_at(&r->default_queues, KEY(device)) == record->queue)
        return gpu_stream(r->process, device, 0);
    return gpu_queue(r->process, device, record->queue);
}

void rocprof_add_kernel(struct rocprof_process *r, const struct rocprof_record *record, uint32_t name)
{
    gpu_add_kernel(r->process, event_of(record, name, kernel_lane(r, record)));
}

void rocprof_add_copy(struct rocprof_process *r, const struct rocprof_record *record, struct str operation)
{
    /* The names are those of PyTorch's traces. */
    static const struct {
        const char *operation, *name;
    } copies[] = {{"HOST_TO_DEVICE", "Memcpy HtoD (Host -> Device)"},
                  {"DEVICE_TO_HOST", "Memcpy DtoH (Device -> Host)"},
                  {"DEVICE_TO_DEVICE", "Memcpy DtoD (Device -> Device)"},
                  {"HOST_TO_HOST", "Memcpy HtoH (Host -> Host)"}};

    struct str name = operation;
    for (size_t i = 0; i < COUNT_OF(copies); i++)
        if (str_ends(operation, copies[i].operation))
            name = str_of(copies[i].name);

    int64_t device = NONE;
    if (str_find(operation, "DEVICE_TO_"))
        device = device_of(r, record->source_agent);
    else if (str_ends(operation, "_TO_DEVICE"))
        device = device_of(r, record->agent);

    uint32_t lane = gpu_stream(r->process, device, record->stream);
    gpu_add_copy(r->process, event_of(record, timeline_name(&r->process->t, name), lane), record->size);
}

static bool is_runtime_domain(struct str domain)
{
    /* Other tools that write rocpd databases name them as rocm_hip_api. */
    return str_find_nocase(domain, "hip_") || str_find_nocase(domain, "hsa_") ||
           str_find_nocase(domain, "rccl_");
}

void rocprof_add_region(struct rocprof_process *r, const struct rocprof_record *record, struct str domain,
                        struct str name)
{
    struct gpu_event event = event_of(record, 0, gpu_thread(r->process, record->thread));

    if (is_runtime_domain(domain)) {
        event.name = timeline_name(&r->process->t, name);
        gpu_add_call(r->process, event);
    } else {
        gpu_add_range(r->process, event, name, NULL);
    }
}

void rocprof_end_process(struct rocprof_process *r)
{
    const uint32_t *product = map_find(&r->products, KEY(r->process->device));
    if (product)
        r->process->t.hardware = *product;

    map_free(&r->devices);
    map_free(&r->products);
    map_free(&r->default_queues);
}
