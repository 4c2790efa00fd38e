/* PyTorch's batches of sends and receives, where the kernel does not say what it is. */
#ifndef READ_KINETO_BATCHES_H
#define READ_KINETO_BATCHES_H

#include "timeline/timeline.h"

/* batch_isend_irecv queues its operators first, and launches one kernel after them, outside them all. RCCL
 * names that kernel like those of its collectives. So in a linked timeline, a communication kernel of unknown
 * operation gets OPERATION_SEND_RECEIVE if its thread launched it right after a send or a receive. */
void explain_batched_sends(struct timeline *t);

#endif
