/* Finding the profiles in a folder, to any depth. */
#ifndef FORMATS_SEARCH_H
#define FORMATS_SEARCH_H

#include "formats/plan.h"

/* Adds the operand, or what it holds in path order, with formats but no ranks. Returns whether it is a
 * folder. */
bool search_operand(profile_list *found, const char *operand);

#endif
