/* A server's steps by phase and batch size, as `serving` records. */
#ifndef WRITE_SERVING_RECORDS_H
#define WRITE_SERVING_RECORDS_H

#include "analysis/serving.h"

/* Writes nothing for a job that is no server. */
void serving_write(const struct account *account, struct buf *out);

#endif
