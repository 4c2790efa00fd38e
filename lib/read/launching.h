/* Which calls put kernels on the device or into a graph, and which work stands for a whole graph. */
#ifndef READ_LAUNCHING_H
#define READ_LAUNCHING_H

#include "record/span.h"

enum launching { LAUNCHES_NOTHING, LAUNCHES, BEGINS_CAPTURE, ENDS_CAPTURE, WHOLE_GRAPH, LAUNCHING_COUNT };

enum launching launching_named(struct str name, enum kind kind);

#endif
