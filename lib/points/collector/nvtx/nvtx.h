/* An NVTX collector: the library that NVTX_INJECTION64_PATH names. Each copy of NVTX in the process hands it
 * tables to fill with its functions. */
#ifndef POINTS_NVTX_H
#define POINTS_NVTX_H

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include "points/collector/collector.h"

/* NVTX's tables hold functions of every type. */
typedef void (*any_function)(void);

/* A domain's handle is the id of its name, and NULL is the default domain. */
static inline uint32_t domain_id(nvtxDomainHandle_t domain)
{
    return (uint32_t)(uintptr_t)domain;
}

/* These take a NULL text too. A domain has a stack of ranges of its own on each thread: push and pop return
 * the range's level in it, from 0, and pop returns -1 when it is empty. */
int nvtx_push(nvtxDomainHandle_t domain, const char *text);
int nvtx_pop(nvtxDomainHandle_t domain);
nvtxRangeId_t nvtx_start(const char *text);
void nvtx_end(nvtxRangeId_t range);
void nvtx_mark(const char *text);

#endif
