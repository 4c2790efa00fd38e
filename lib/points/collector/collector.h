/* What the collectors share. */
#ifndef POINTS_COLLECTOR_H
#define POINTS_COLLECTOR_H

#include <stdio.h>

#include "points/internal.h"

#define EXPORT __attribute__((visibility("default")))

/* Returned by value, so that it needs no allocation. */
struct name_text {
    char text[TP_LONGEST_NAME + 1];
};

/* The name under which a counter or a pool of a domain is recorded. `domain` may be NULL. */
static inline struct name_text name_in_domain(const char *name, const char *domain)
{
    struct name_text whole;
    if (domain && *domain)
        snprintf(whole.text, sizeof whole.text, "%s%c%s", name, TP_DOMAIN_SEPARATOR, domain);
    else
        snprintf(whole.text, sizeof whole.text, "%s", name);
    return whole;
}

#endif
