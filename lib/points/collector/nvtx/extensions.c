/* NVTX's extensions, which older headers lack: counters, memory regions, and ranges that carry payloads. */
#include "points/collector/nvtx/nvtx.h"

#if __has_include(<nvtx3/nvToolsExtCounters.h>) && __has_include(<nvtx3/nvToolsExtMem.h>)
#include <nvtx3/nvToolsExtCounters.h>
#include <nvtx3/nvToolsExtMem.h>
#endif

#ifdef NVTX_EXT_COUNTERS_MODULEID
/* With NVTX_NO_IMPL the headers leave these types out. */
#define NVTX_EXT_TYPES_GUARD
#include <nvtx3/nvtxDetail/nvtxExtTypes.h>

enum { MAX_STATIC_COUNTERS = 1024 };

/* The counters whose ids the program chose. The id of any other holds the id of its name. */
static struct static_counter {
    nvtxDomainHandle_t domain;
    uint64_t id;
    uint32_t name;
} static_counters[MAX_STATIC_COUNTERS];
static size_t static_counter_count;

static void keep_static_counter(struct static_counter counter)
{
    struct tp_held held = tp_lock();
    if (static_counter_count < MAX_STATIC_COUNTERS) {
        static_counters[static_counter_count] = counter;
        __atomic_store_n(&static_counter_count, static_counter_count + 1, __ATOMIC_RELEASE);
    }
    tp_unlock(held);
}

static uint64_t register_counter(nvtxDomainHandle_t domain, const nvtxCounterAttr_t *counter)
{
    if (!counter || !counter->name)
        return NVTX_COUNTER_ID_NONE;

    const char *domain_name = domain ? tp_name_of(domain_id(domain))->text : NULL;
    uint32_t name = tp_intern(TP_KIND_COUNTER_, name_in_domain(counter->name, domain_name).text);

    uint64_t id = counter->counterId;
    if (id < NVTX_COUNTER_ID_STATIC_START || id >= NVTX_COUNTER_ID_DYNAMIC_START)
        return NVTX_COUNTER_ID_DYNAMIC_START + name;

    keep_static_counter((struct static_counter){domain, id, name});
    return id;
}

/* 0 for a counter that was never registered. */
static uint32_t counter_name(nvtxDomainHandle_t domain, uint64_t id)
{
    if (id >= NVTX_COUNTER_ID_DYNAMIC_START)
        return (uint32_t)(id % TP_MAX_NAMES);

    size_t count = __atomic_load_n(&static_counter_count, __ATOMIC_ACQUIRE);
    for (size_t i = 0; i < count; i++)
        if (static_counters[i].id == id && static_counters[i].domain == domain)
            return static_counters[i].name;
    return 0;
}

static void sample_integer(nvtxDomainHandle_t domain, uint64_t id, int64_t value)
{
    tp_emit(TP_VALUE, counter_name(domain, id), (struct tp_values){.ticks = tp_ticks(), .integer = value});
}

static void sample_real(nvtxDomainHandle_t domain, uint64_t id, double value)
{
    tp_emit(TP_REAL_VALUE, counter_name(domain, id), (struct tp_values){.ticks = tp_ticks(), .real = value});
}

static void emit_block(enum tp_operation operation, const void *address, size_t size)
{
    static struct tp_site_ pool = {.text = "NVTX memory", .kind = TP_KIND_ALLOC_};
    tp_emit(operation, tp_site_id(&pool),
            (struct tp_values){.ticks = tp_ticks(), .address = (uintptr_t)address, .size = size});
}

/* A region's handle is its address. */
static void register_regions(nvtxDomainHandle_t domain, const nvtxMemRegionsRegisterBatch_t *batch)
{
    const nvtxMemVirtualRangeDesc_t *regions = batch->regionDescElements;
    if (batch->regionDescElementSize != sizeof *regions)
        return;

    for (size_t i = 0; i < batch->regionCount; i++) {
        emit_block(TP_TAKE, regions[i].ptr, regions[i].size);
        if (batch->regionHandleElementsOut)
            batch->regionHandleElementsOut[i] = (nvtxMemRegionHandle_t)(uintptr_t)regions[i].ptr;
    }
}

static void unregister_regions(nvtxDomainHandle_t domain, const nvtxMemRegionsUnregisterBatch_t *batch)
{
    for (size_t i = 0; i < batch->refCount; i++)
        emit_block(TP_GIVE, batch->refElements[i].pointer, 0);
}

/* Payloads are not decoded, so these ranges have no name. They are served because they share their stacks and
 * ids with the core's calls, which may end them. */
static const char PAYLOAD[] = "payload";

static int push_payload(nvtxDomainHandle_t domain, const nvtxPayloadData_t *payloads, size_t count)
{
    return nvtx_push(domain, PAYLOAD);
}

static int pop_payload(nvtxDomainHandle_t domain, const nvtxPayloadData_t *payloads, size_t count)
{
    return nvtx_pop(domain);
}

static nvtxRangeId_t start_payload(nvtxDomainHandle_t domain, const nvtxPayloadData_t *payloads, size_t count)
{
    return nvtx_start(PAYLOAD);
}

static void end_payload(nvtxDomainHandle_t domain, nvtxRangeId_t range, const nvtxPayloadData_t *payloads,
                        size_t count)
{
    nvtx_end(range);
}

static void mark_payload(nvtxDomainHandle_t domain, const nvtxPayloadData_t *payloads, size_t count)
{
    nvtx_mark(PAYLOAD);
}

/* Libraries ask this before they mark anything. */
static uint8_t is_enabled(nvtxDomainHandle_t domain)
{
    return true;
}

#define CALL(module, name, function) module, NVTX3EXT_CBID_nvtx##name, (any_function)(function)

static const struct call {
    uint16_t module;
    size_t slot;
    any_function function;
} calls[] = {
    {CALL(NVTX_EXT_COUNTERS_MODULEID, CounterRegister, register_counter)},
    {CALL(NVTX_EXT_COUNTERS_MODULEID, CounterSampleInt64, sample_integer)},
    {CALL(NVTX_EXT_COUNTERS_MODULEID, CounterSampleFloat64, sample_real)},
    {CALL(NVTX_EXT_MODULEID_MEM, MemRegionsRegister, register_regions)},
    {CALL(NVTX_EXT_MODULEID_MEM, MemRegionsUnregister, unregister_regions)},
    {CALL(NVTX_EXT_PAYLOAD_MODULEID, RangePushPayload, push_payload)},
    {CALL(NVTX_EXT_PAYLOAD_MODULEID, RangePopPayload, pop_payload)},
    {CALL(NVTX_EXT_PAYLOAD_MODULEID, RangeStartPayload, start_payload)},
    {CALL(NVTX_EXT_PAYLOAD_MODULEID, RangeEndPayload, end_payload)},
    {CALL(NVTX_EXT_PAYLOAD_MODULEID, MarkPayload, mark_payload)},
    {CALL(NVTX_EXT_PAYLOAD_MODULEID, DomainIsEnabled, is_enabled)},
};

EXPORT int InitializeInjectionNvtxExtension(nvtxExtModuleInfo_t *module);
int InitializeInjectionNvtxExtension(nvtxExtModuleInfo_t *module)
{
    if (!tp_start("nvtx"))
        return false;

    for (const struct call *call = calls; call < calls + sizeof calls / sizeof *calls; call++)
        if (module->moduleId == call->module && module->segmentsCount &&
            call->slot < module->segments->slotCount)
            module->segments->functionSlots[call->slot] = (intptr_t)call->function;
    return true;
}
#endif
