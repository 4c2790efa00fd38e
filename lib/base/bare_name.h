/* The name of a kernel or an operator, without the parts that all its neighbours share. */
#ifndef BASE_BARE_NAME_H
#define BASE_BARE_NAME_H

#include "base/buf.h"

/* Adds "f<T>(int)" for "void a::b::f<c::T>(int)", and "Backward0" for "engine::run: Backward0". */
void buf_bare_name(struct buf *out, struct str name);

#endif
