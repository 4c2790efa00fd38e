/* The steps of an inference server, from its engine's annotations. */
#ifndef READ_ENGINE_STEPS_H
#define READ_ENGINE_STEPS_H

#include "read/step_search.h"

/* Whether the process has an annotation that describes a batch. */
bool has_engine_steps(struct search *s);
/* Makes the steps of the process, and returns whether it has any. */
bool take_engine_steps(struct search *s);

#endif
