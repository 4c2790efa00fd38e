/* An extended regular expression that remembers its answers, since names repeat and regexec is slow. */
#ifndef BASE_PATTERN_H
#define BASE_PATTERN_H

#include <regex.h>

#include "base/map.h"

/* All zero matches any text whole. */
struct pattern {
    bool set;
    regex_t regex;
    MAP(regmatch_t) answers;
};

/* `text` may be NULL. */
MUST_CHECK int pattern_compile(struct pattern *p, const char *text);
/* Whether it matches; `text` is then cut to the first group, or to the match if there is no such group. */
bool pattern_cut(struct pattern *p, struct str *text);

#endif
