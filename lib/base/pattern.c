#include "base/pattern.h"

#include "base/message.h"

enum { CAUSE_SIZE = 200 };

int pattern_compile(struct pattern *p, const char *text)
{
    p->set = false;
    if (!text)
        return 0;

    int code = regcomp(&p->regex, text, REG_EXTENDED);
    if (code) {
        char cause[CAUSE_SIZE];
        regerror(code, &p->regex, cause, sizeof cause);
        return fail("'%s' is no extended regular expression: %s", text, cause);
    }

    p->set = true;
    return 0;
}

/* The first group, else the whole match. As in regexec, an offset below 0 says that there is none. */
static regmatch_t match(const struct pattern *p, const char *text)
{
    regmatch_t groups[2];

    if (regexec(&p->regex, text, COUNT_OF(groups), groups, 0))
        return (regmatch_t){.rm_so = -1, .rm_eo = -1};
    return groups[1].rm_so >= 0 ? groups[1] : groups[0];
}

bool pattern_cut(struct pattern *p, struct str *text)
{
    if (!p->set)
        return true;

    /* The map's copy of the text has the NUL that regexec needs. */
    size_t known = p->answers.n;
    regmatch_t *answer = map_at(&p->answers, *text);
    if (p->answers.n > known)
        *answer = match(p, map_key(&p->answers, answer).p);
    if (answer->rm_so < 0)
        return false;

    *text = str_between(text->p + answer->rm_so, text->p + answer->rm_eo);
    return true;
}
