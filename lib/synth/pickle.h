/* Writes plain values as PyTorch's pickler does (protocol 2, with shared strings), or as JSON. */
#ifndef SYNTH_PICKLE_H
#define SYNTH_PICKLE_H

#include "base/buf.h"

/* Set `json`, and leave the rest zero. The caller frees `out`. */
struct pickler {
    bool json;
    struct buf out;
    VEC(const char *) memo;
    bool needs_comma;
};

enum pickler_container { PICKLER_DICT, PICKLER_LIST, PICKLER_TUPLE };

void pickler_begin(struct pickler *p);
void pickler_end(struct pickler *p);

void pickler_open(struct pickler *p, enum pickler_container kind);
void pickler_close(struct pickler *p, enum pickler_container kind);

/* No text may need an escape in JSON. A key and a constant must outlive the pickler, which shares them by
 * their address. Each call but pickler_key writes one value. */
void pickler_key(struct pickler *p, const char *key);
void pickler_constant(struct pickler *p, const char *text);
void pickler_text(struct pickler *p, const char *text);
void pickler_int(struct pickler *p, int64_t value);
void pickler_bool(struct pickler *p, bool value);
void pickler_none(struct pickler *p);

#endif
