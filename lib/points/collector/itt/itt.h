/* An ITT collector: the library that INTEL_LIBITTNOTIFY64 names. ITT finds each call that it serves by its
 * name. */
#ifndef POINTS_ITT_H
#define POINTS_ITT_H

#include <ittnotify.h>

#include "points/collector/collector.h"

/* The header makes macros of these names, so they are given as symbols. */
#define SERVE(result, name, parameters) \
    EXPORT result serve_##name parameters __asm__("__itt_" #name); \
    result serve_##name parameters

/* ITT loads its collector only at the first call that records something. Domains, strings and counters that
 * are made before then are its own, and reach the collector with only their texts: their `extra2` is NULL.
 * This is the layout of its counters, __itt_counter_info_t, which is in no installed header. */
struct itt_counter {
    const char *name;
    void *wide_name;
    const char *domain;
    void *wide_domain;
    int type; /* an __itt_metadata_type */
    long index;
    int extra1;
    void *extra2;
};

/* All that ITT hands back for one text. The `extra2` of each part leads here. */
struct handle {
    __itt_domain domain;
    __itt_string_handle string;
    struct itt_counter counter;
    struct tp_site_ sites[TP_KIND_THREAD_]; /* by kind */
};

/* The same text, which may be NULL, gives the same handle, which lives as long as the process. NULL when
 * there is no room. */
struct handle *handle_of(const char *text);
/* The site of this kind; a nameless one if `handle` is NULL. */
struct tp_site_ *site_of(struct handle *handle, uint32_t kind);
struct handle *handle_of_string(const __itt_string_handle *string);
struct handle *handle_of_domain(const __itt_domain *domain);

/* A time of the program's own. With no clock domain, it is one that __itt_get_timestamp gave. */
struct tp_moment moment_of(const __itt_clock_domain *clock, unsigned long long timestamp);

#endif
