/* An NVTX collector: the library that NVTX_INJECTION64_PATH names. Each copy of NVTX in the process hands it
 * tables to fill. */
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdlib.h>
#include <string.h>

#if __has_include(<nvtx3/nvToolsExtCounters.h>) && __has_include(<nvtx3/nvToolsExtMem.h>)
#include <nvtx3/nvToolsExtCounters.h>
#include <nvtx3/nvToolsExtMem.h>
#endif

#include "points/internal.h"

#define EXPORT __attribute__((visibility("default")))

static _Thread_local int depth;

static struct tp_site_ site_named(const char *text, uint32_t kind)
{
    return (struct tp_site_){.text = text ? text : "", .kind = kind};
}

/* A registered string is its own text, as the recorder keeps it. */
static struct tp_site_ site_of(const nvtxEventAttributes_t *event, uint32_t kind)
{
    static _Thread_local char narrow[256];
    int type = event ? event->messageType : NVTX_MESSAGE_UNKNOWN;
    if (type == NVTX_MESSAGE_TYPE_UNICODE && event->message.unicode &&
        wcstombs(narrow, event->message.unicode, sizeof narrow - 1) != (size_t)-1)
        return site_named(narrow, kind);
    return site_named(type == NVTX_MESSAGE_TYPE_ASCII        ? event->message.ascii
                      : type == NVTX_MESSAGE_TYPE_REGISTERED ? (const char *)event->message.registered
                                                             : "unnamed",
                      kind);
}

static const char *register_string(const void *domain, const char *text)
{
    uint32_t id = text ? tp_intern(TP_KIND_TASK_, text, strlen(text)) : 0;
    return id ? tp_name_of(id)->text : NULL;
}

static const void *create_domain(const char *name)
{
    return register_string(NULL, name);
}

static int push(struct tp_site_ site)
{
    tp_begin_(&site);
    return depth++;
}

static int pop(void)
{
    tp_end_(NULL);
    return depth ? --depth : -1;
}

static uint64_t start(struct tp_site_ site)
{
    static uint64_t ranges;
    uint64_t range = __atomic_add_fetch(&ranges, 1, __ATOMIC_RELAXED);
    tp_frame_(&site, range, 0);
    return range;
}

static void mark(struct tp_site_ site)
{
    tp_event_(&site);
}
static void end(uint64_t range)
{
    tp_emit_at(TP_FRAME_END, 0, tp_ticks(), range, 0);
}
static int push_text(const char *text)
{
    return push(site_named(text, TP_KIND_TASK_));
}
static int push_event(const nvtxEventAttributes_t *event)
{
    return push(site_of(event, TP_KIND_TASK_));
}
static uint64_t start_text(const char *text)
{
    return start(site_named(text, TP_KIND_FRAME_));
}
static uint64_t start_event(const nvtxEventAttributes_t *event)
{
    return start(site_of(event, TP_KIND_FRAME_));
}
static void mark_text(const char *text)
{
    mark(site_named(text, TP_KIND_EVENT_));
}
static void mark_event(const nvtxEventAttributes_t *event)
{
    mark(site_of(event, TP_KIND_EVENT_));
}
static int push_in(const void *domain, const nvtxEventAttributes_t *event)
{
    return push_event(event);
}
static int pop_in(const void *domain)
{
    return pop();
}
static uint64_t start_in(const void *domain, const nvtxEventAttributes_t *event)
{
    return start_event(event);
}
static void end_in(const void *domain, uint64_t range)
{
    end(range);
}
static void mark_in(const void *domain, const nvtxEventAttributes_t *event)
{
    mark_event(event);
}

static void name_thread(uint32_t tid, const char *text)
{
    if (text)
        tp_emit_at(TP_THREAD, tp_intern(TP_KIND_THREAD_, text, strlen(text)), tp_ticks(), 1, tid);
}

#define CALL(module, id, function) \
    { \
        NVTX_CB_MODULE_##module, NVTX_CBID_##module##_##id, (NvtxFunctionPointer)(void (*)(void))(function) \
    }

EXPORT int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table);
int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table)
{
    static const struct {
        NvtxCallbackModule module;
        unsigned id;
        NvtxFunctionPointer function;
    } calls[] = {
        CALL(CORE, MarkA, mark_text),
        CALL(CORE, MarkEx, mark_event),
        CALL(CORE, RangePushA, push_text),
        CALL(CORE, RangePushEx, push_event),
        CALL(CORE, RangePop, pop),
        CALL(CORE, RangeStartA, start_text),
        CALL(CORE, RangeStartEx, start_event),
        CALL(CORE, RangeEnd, end),
        CALL(CORE, NameOsThreadA, name_thread),
        CALL(CORE2, DomainCreateA, create_domain),
        CALL(CORE2, DomainRegisterStringA, register_string),
        CALL(CORE2, DomainMarkEx, mark_in),
        CALL(CORE2, DomainRangePushEx, push_in),
        CALL(CORE2, DomainRangePop, pop_in),
        CALL(CORE2, DomainRangeStartEx, start_in),
        CALL(CORE2, DomainRangeEnd, end_in),
    };
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    if (!callbacks || !tp_start("nvtx"))
        return 0;
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        NvtxFunctionTable table;
        unsigned size;
        if (callbacks->GetModuleFunctionTable(calls[i].module, &table, &size) && calls[i].id < size &&
            table[calls[i].id])
            *table[calls[i].id] = calls[i].function;
    }
    return 1;
}

#ifdef NVTX_EXT_COUNTERS_MODULEID
/* With NVTX_NO_IMPL the headers leave these types out. */
#define NVTX_EXT_TYPES_GUARD
#include <nvtx3/nvtxDetail/nvtxExtTypes.h>

#define NAME_OF_COUNTER(id) \
    ((id) > NVTX_COUNTER_ID_DYNAMIC_START ? (uint32_t)(id) & ((1U << TP_NAME_BITS) - 1) : 0)

static uint64_t register_counter(const void *domain, const nvtxCounterAttr_t *counter)
{
    return counter && counter->name ? NVTX_COUNTER_ID_DYNAMIC_START +
                                          tp_intern(TP_KIND_COUNTER_, counter->name, strlen(counter->name))
                                    : 0;
}

static void sample_integer(const void *domain, uint64_t counter, int64_t value)
{
    tp_emit_at(TP_VALUE, NAME_OF_COUNTER(counter), tp_ticks(), (uint64_t)value, 0);
}

static void sample_real(const void *domain, uint64_t counter, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    tp_emit_at(TP_REAL_VALUE, NAME_OF_COUNTER(counter), tp_ticks(), bits, 0);
}

static uint32_t memory_pool(void)
{
    return tp_intern(TP_KIND_ALLOC_, "NVTX memory", strlen("NVTX memory"));
}

static void register_regions(const void *domain, const nvtxMemRegionsRegisterBatch_t *batch)
{
    const nvtxMemVirtualRangeDesc_t *regions = batch->regionDescElements;
    for (size_t i = 0; batch->regionDescElementSize == sizeof *regions && i < batch->regionCount; i++) {
        tp_emit_at(TP_TAKE, memory_pool(), tp_ticks(), (uintptr_t)regions[i].ptr, regions[i].size);
        if (batch->regionHandleElementsOut) /* a region's handle is its address */
            batch->regionHandleElementsOut[i] = (nvtxMemRegionHandle_t)(uintptr_t)regions[i].ptr;
    }
}

static void unregister_regions(const void *domain, const nvtxMemRegionsUnregisterBatch_t *batch)
{
    for (size_t i = 0; i < batch->refCount; i++)
        tp_emit_at(TP_GIVE, memory_pool(), tp_ticks(), (uintptr_t)batch->refElements[i].pointer, 0);
}

static void fill(const nvtxExtModuleInfo_t *module, uint16_t id, size_t slot, void (*function)(void))
{
    if (module->moduleId == id && module->segmentsCount && slot < module->segments->slotCount)
        module->segments->functionSlots[slot] = (intptr_t)function;
}

EXPORT int InitializeInjectionNvtxExtension(nvtxExtModuleInfo_t *module);
int InitializeInjectionNvtxExtension(nvtxExtModuleInfo_t *module)
{
    fill(module, NVTX_EXT_COUNTERS_MODULEID, NVTX3EXT_CBID_nvtxCounterRegister,
         (void (*)(void))register_counter);
    fill(module, NVTX_EXT_COUNTERS_MODULEID, NVTX3EXT_CBID_nvtxCounterSampleInt64,
         (void (*)(void))sample_integer);
    fill(module, NVTX_EXT_COUNTERS_MODULEID, NVTX3EXT_CBID_nvtxCounterSampleFloat64,
         (void (*)(void))sample_real);
    fill(module, NVTX_EXT_MODULEID_MEM, NVTX3EXT_CBID_nvtxMemRegionsRegister,
         (void (*)(void))register_regions);
    fill(module, NVTX_EXT_MODULEID_MEM, NVTX3EXT_CBID_nvtxMemRegionsUnregister,
         (void (*)(void))unregister_regions);
    return tp_start("nvtx");
}
#endif
