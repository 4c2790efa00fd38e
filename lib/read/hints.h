/* What the vendors' names tell of how a kernel or a call works, for the rules in lib/advice. */
#ifndef READ_HINTS_H
#define READ_HINTS_H

#include "read/work.h"

/* The arithmetic that a kernel's name shows, or PRECISION_OTHER. All types of 16 bits or fewer are
 * PRECISION_FP16. */
enum precision precision_named(struct str kernel);
/* Whether the name is that of a kernel which multiplies fp32 matrices, and not of one which prepares them. */
bool kernel_multiplies_fp32(struct str kernel);
/* Whether such a kernel runs only on devices that have matrix units for 16-bit types. */
bool kernel_shows_half_units(struct str kernel, struct str operands);
/* Whether it works out each element's address, as for operands that are broadcast or not contiguous. */
bool kernel_is_strided(struct str kernel);

/* Whether a span's `core` is the general processor of a device, for operators that its main cores lack. */
bool core_is_fallback(struct str core);
/* A data type among a kernel's `operands` that the main cores often lack, or NULL. */
const char *fallback_dtype(struct str operands);

/* Whether a runtime call compiles an operator for its shapes, or looks for it among those compiled, and then
 * launches it. */
bool call_compiles_operator(struct str name);
/* One sentence on how to do without such calls. */
extern const char how_to_use_prebuilt_operators[];

#endif
