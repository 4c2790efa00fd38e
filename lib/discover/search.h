/* Finding the profiles in a folder, to any depth. */
#ifndef DISCOVER_SEARCH_H
#define DISCOVER_SEARCH_H

#include "discover/plan.h"

/* Adds the operand, or what it holds in path order, with formats but no ranks. Returns whether it is a
 * folder. */
bool search_operand(profile_list *found, const char *operand);

#endif
