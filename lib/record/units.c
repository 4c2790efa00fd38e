#include "record/units.h"

#include <math.h>
#include <stdio.h>

/* Each name stands between spaces. */
static const char *const fields[] = {
    [UNIT_NS] = " dur computing communication overlapped communication_not_overlapped free bubble stage "
                "communication_not_overlapped_and_exclude_receive preparing gap_before wait lost wall "
                "exposed idle fast_time slow_time idle_data idle_gc idle_compile idle_copy idle_sync "
                "idle_python after_sync longest_gap delay_min delay_p25 delay_median delay_p75 delay_p99 "
                "delay_max sync_time before_issue in_queue after_launch host_time total own min p25 median "
                "p75 p99 max peers_computing peers_idle idle_for_data idle_for_copies idle_for_host "
                "idle_at_site explained stall transfer peers_transfer median_before effect ",
    [UNIT_MS] = " elapse_time transit_time wait_time synchronization_time idle_time total_duration ",
    [UNIT_BYTES] = " size h2d_bytes ",
    [UNIT_MB] = " transit_size package_size ",
    [UNIT_GB_PER_S] = " bandwidth bus_bandwidth peers_bandwidth ",
    [UNIT_SHARE] = " share found_idle wait_share large_packet_ratio ",
};

enum unit unit_of(struct str type, struct str field)
{
    char word[80];
    /* A table's own columns may be called anything. */
    if (str_is(type, "row") || str_is(type, "record") || str_is(type, "tier") ||
        (str_is(type, "event") && !str_is(field, "dur")) || field.n + 3 > sizeof word)
        return UNIT_PLAIN;
    snprintf(word, sizeof word, " %.*s ", STR_ARG(field));
    enum unit unit = COUNT_OF(fields) - 1;
    while (unit && !strstr(fields[unit], word))
        unit--;
    return unit;
}

struct human human_value(double value, enum unit unit)
{
    struct human human;
    if (unit == UNIT_NS || unit == UNIT_MS)
        return human_time(unit == UNIT_MS ? value * 1e6 : value);
    if (unit == UNIT_BYTES || unit == UNIT_MB)
        return human_size(unit == UNIT_MB ? value * 1e6 : value);
    if (unit == UNIT_GB_PER_S)
        snprintf(human.text, sizeof human.text, "%.2f GB/s", value);
    else if (unit == UNIT_SHARE)
        snprintf(human.text, sizeof human.text, "%.1f%%", value * 100);
    else
        snprintf(human.text, sizeof human.text, fabs(value) >= 1e6 && fabs(value) < 1e18 ? "%.0f" : "%.6g",
                 value);
    return human;
}
