/* Hands text from one thread to another, which works on it meanwhile. With one core, the work is done at
 * once instead. */
#ifndef BASE_RELAY_H
#define BASE_RELAY_H

#include "base/buf.h"

struct relay;

/* `take` gets each text, in order, and may change it. After it has returned -1 it gets no more. */
struct relay *relay_start(int (*take)(void *context, struct buf *text), void *context);
/* Where to write more. What is there may be handed over at each call, so it must be whole lines. It waits if
 * the other thread is far behind. */
struct buf *relay_text(struct relay *relay);
/* Hands over what is written, however little. */
void relay_flush(struct relay *relay);
/* Waits until all is taken, and frees the relay. Returns -1, with its failure, if `take` did. */
MUST_CHECK int relay_finish(struct relay *relay);

#endif
