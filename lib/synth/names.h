/* What each vendor's profiler calls the parts of an act. */
#ifndef SYNTH_NAMES_H
#define SYNTH_NAMES_H

#include "synth/act.h"

/* Returned by value, so that several fit in one call. */
struct synth_name {
    char text[64];
};

/* The name of the act's device work; empty if it has none. */
struct synth_name synth_device_name(enum synth_format format, const struct act *act);
/* The act's operator or annotation, or NULL. */
const char *synth_op_name(enum synth_format format, const struct act *act);
struct synth_name synth_step_name(const struct act *act);
/* Ascend's name of a group. */
struct synth_name synth_group_name(struct synth_group group);

#endif
