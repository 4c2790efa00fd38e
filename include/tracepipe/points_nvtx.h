/* The points as calls of NVIDIA's NVTX API, for Nsight. Part of points.h. NVTX can neither pause nor ignore a
 * thread. */
#ifndef TRACEPIPE_POINTS_NVTX_H
#define TRACEPIPE_POINTS_NVTX_H

#include <nvtx3/nvToolsExt.h>
#include <string.h>

/* Counters and memory are extensions, which older headers lack. */
#if __has_include(<nvtx3/nvToolsExtCounters.h>)
#include <nvtx3/nvToolsExtCounters.h>
#endif
#if __has_include(<nvtx3/nvToolsExtMem.h>)
#include <nvtx3/nvToolsExtMem.h>
#endif

TP_INLINE_ void tp_nvtx_begin_(struct tp_site_ *site)
{
    nvtxRangePushA(site->text);
}

TP_INLINE_ void tp_nvtx_end_(struct tp_site_ *site)
{
    (void)site;
    nvtxRangePop();
}

TP_INLINE_ void tp_nvtx_frame_(struct tp_site_ *site, uint64_t id, int ends)
{
    nvtxRangeId_t range = ends ? tp_frame_range_(site, id, 0) : nvtxRangeStartA(site->text);
    if (!range)
        return;

    if (ends)
        nvtxRangeEnd(range);
    else
        tp_frame_range_(site, id, range);
}

TP_INLINE_ void tp_nvtx_event_(struct tp_site_ *site)
{
    nvtxMarkA(site->text);
}

TP_INLINE_ void tp_nvtx_counter_(struct tp_site_ *site, int64_t value)
{
#ifdef NVTX_EXT_COUNTERS_MODULEID
    uint64_t id = __atomic_load_n(&site->nvtx, __ATOMIC_RELAXED);
    if (!id) {
        nvtxCounterAttr_t counter;
        memset(&counter, 0, sizeof counter);
        counter.structSize = sizeof counter;
        counter.name = site->text;

        id = nvtxCounterRegister(0, &counter);
        __atomic_store_n(&site->nvtx, id, __ATOMIC_RELAXED);
    }

    nvtxCounterSampleInt64(0, id, value);
#else
    (void)site, (void)value;
#endif
}

TP_INLINE_ void tp_nvtx_pool_(struct tp_site_ *site, uintptr_t given, uintptr_t taken, size_t size)
{
#ifdef NVTX_EXT_COMPATID_MEM
    nvtxMemRegionRef_t old = {(const void *)given};
    nvtxMemVirtualRangeDesc_t fresh = {size, (const void *)taken};
    nvtxMemRegionsUnregisterBatch_t giving = {
        NVTX_EXT_COMPATID_MEM, sizeof giving, NVTX_MEM_REGION_REF_TYPE_POINTER, 1, sizeof old, &old};
    nvtxMemRegionsRegisterBatch_t taking = {NVTX_EXT_COMPATID_MEM,
                                            sizeof taking,
                                            NVTX_MEM_TYPE_VIRTUAL_ADDRESS,
                                            NVTX_MEM_HEAP_HANDLE_PROCESS_WIDE,
                                            1,
                                            sizeof fresh,
                                            &fresh,
                                            0};

    /* A resizing that failed keeps the old block. */
    if (given && (taken || !size))
        nvtxMemRegionsUnregister(0, &giving);
    if (taken)
        nvtxMemRegionsRegister(0, &taking);
#else
    (void)given, (void)taken, (void)size;
#endif
    tp_nvtx_end_(site);
}

TP_INLINE_ void tp_nvtx_thread_name_(const char *text)
{
    nvtxNameOsThreadA(tp_thread_id_(), text);
}

#endif
