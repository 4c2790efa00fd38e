/* For host.c: the time in which the host prepares a step's input. */
#ifndef MODEL_HOST_INPUT_H
#define MODEL_HOST_INPUT_H

#include "model/window.h"

/* The long stretches of the window in which the host launches nothing, before a copy to the device that
 * starts a step. They have ROLE_DATA, and are to be laid over the rank's `slices`. The caller frees the list.
 */
slice_list find_input_preparation(struct host_slicer *slicer, const struct rank *rank);

#endif
