/* Whose Python frame is it? Frames read "path(line): function". */
#ifndef READ_KINETO_FRAME_H
#define READ_KINETO_FRAME_H

#include "base/str.h"

/* Whether it is the label that PyTorch puts around the call of a module. */
bool frame_is_module(struct str frame);
/* The name of that module; empty for any other frame. */
struct str frame_module(struct str frame);
/* False for what PyTorch lists among the frames but has no line: built-in functions and module labels. */
bool frame_has_line(struct str frame);
/* Whether it has a line, outside the standard library, installed packages and PyTorch itself. A well-known
 * library of models counts as the user's where its path does not show it to be installed. */
bool frame_is_users(struct str frame);

#endif
