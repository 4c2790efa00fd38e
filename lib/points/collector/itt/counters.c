/* Counters. One that is created belongs to its domain. One that a call names by a string does not: ITT says
 * that those names "are not domain specific". */
#include <string.h>

#include "points/collector/itt/itt.h"

static struct handle *handle_of_counter(const struct itt_counter *counter)
{
    if (!counter)
        return NULL;
    if (counter->extra2)
        return counter->extra2;
    return handle_of(name_in_domain(counter->name, counter->domain).text);
}

SERVE(struct itt_counter *, counter_create_typed,
      (const char *name, const char *domain, __itt_metadata_type type))
{
    struct handle *handle = name ? handle_of(name_in_domain(name, domain).text) : NULL;
    if (!handle)
        return NULL;

    __atomic_store_n(&handle->counter.type, (int)type, __ATOMIC_RELAXED);
    return &handle->counter;
}

SERVE(struct itt_counter *, counter_create, (const char *name, const char *domain))
{
    return serve_counter_create_typed(name, domain, __itt_metadata_u64);
}

SERVE(struct itt_counter *, counter_create_v3,
      (const __itt_domain *domain, const char *name, __itt_metadata_type type))
{
    return serve_counter_create_typed(name, domain ? domain->nameA : NULL, type);
}

static void add(struct handle *handle, unsigned long long n)
{
    if (handle)
        tp_counter_(site_of(handle, TP_KIND_COUNTER_), (int64_t)n, true);
}

SERVE(void, counter_inc_delta, (struct itt_counter * counter, unsigned long long n))
{
    add(handle_of_counter(counter), n);
}

SERVE(void, counter_dec_delta, (struct itt_counter * counter, unsigned long long n))
{
    add(handle_of_counter(counter), -n);
}

SERVE(void, counter_inc, (struct itt_counter * counter))
{
    serve_counter_inc_delta(counter, 1);
}

SERVE(void, counter_dec, (struct itt_counter * counter))
{
    serve_counter_dec_delta(counter, 1);
}

SERVE(void, counter_inc_delta_v3,
      (const __itt_domain *domain, __itt_string_handle *name, unsigned long long n))
{
    add(handle_of_string(name), n);
}

SERVE(void, counter_dec_delta_v3,
      (const __itt_domain *domain, __itt_string_handle *name, unsigned long long n))
{
    add(handle_of_string(name), -n);
}

SERVE(void, counter_inc_v3, (const __itt_domain *domain, __itt_string_handle *name))
{
    serve_counter_inc_delta_v3(domain, name, 1);
}

SERVE(void, counter_dec_v3, (const __itt_domain *domain, __itt_string_handle *name))
{
    serve_counter_dec_delta_v3(domain, name, 1);
}

/* Reads a value of the counter's type into `sample`, and returns the operation that records it. */
static enum tp_operation read_value(const struct itt_counter *counter, const void *value,
                                    struct tp_values *sample)
{
    switch (__atomic_load_n(&counter->type, __ATOMIC_RELAXED)) {
    case __itt_metadata_double:
        sample->real = *(const double *)value;
        return TP_REAL_VALUE;
    case __itt_metadata_float:
        sample->real = *(const float *)value;
        return TP_REAL_VALUE;
    case __itt_metadata_u32:
        sample->integer = *(const uint32_t *)value;
        return TP_VALUE;
    case __itt_metadata_s32:
        sample->integer = *(const int32_t *)value;
        return TP_VALUE;
    case __itt_metadata_u16:
        sample->integer = *(const uint16_t *)value;
        return TP_VALUE;
    case __itt_metadata_s16:
        sample->integer = *(const int16_t *)value;
        return TP_VALUE;
    default:
        memcpy(&sample->integer, value, sizeof sample->integer);
        return TP_VALUE;
    }
}

SERVE(void, counter_set_value_ex,
      (struct itt_counter * counter, __itt_clock_domain *clock, unsigned long long timestamp, void *value))
{
    struct handle *handle = handle_of_counter(counter);
    if (!handle || !value)
        return;

    struct tp_site_ *site = site_of(handle, TP_KIND_COUNTER_);
    struct tp_moment moment = moment_of(clock, timestamp);
    struct tp_values sample = {.ticks = moment.ticks, .shift = moment.shift};
    enum tp_operation operation = read_value(counter, value, &sample);

    /* Only an integer that is set now is what later calls add to. */
    if (operation == TP_VALUE && timestamp == __itt_timestamp_none)
        tp_counter_(site, sample.integer, false);
    else
        tp_emit(operation, tp_site_id(site), sample);
}

SERVE(void, counter_set_value, (struct itt_counter * counter, void *value))
{
    serve_counter_set_value_ex(counter, NULL, __itt_timestamp_none, value);
}

SERVE(void, counter_set_value_v3, (struct itt_counter * counter, void *value))
{
    serve_counter_set_value(counter, value);
}
