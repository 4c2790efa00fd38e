#include "base/pattern.h"

#include "base/message.h"

int pattern_compile(struct pattern *p, const char *text)
{
    char cause[200];
    int code = text ? regcomp(&p->regex, text, REG_EXTENDED) : 0;
    p->set = text && !code;
    if (code)
        regerror(code, &p->regex, cause, sizeof cause);
    return code ? fail("'%s' is no extended regular expression: %s", text, cause) : 0;
}

bool pattern_cut(struct pattern *p, struct str *text)
{
    if (!p->set)
        return true;
    size_t known = p->answers.n;
    regmatch_t *answer = map_at(&p->answers, *text), groups[2];
    if (p->answers.n > known)
        *answer = regexec(&p->regex, map_key(&p->answers, answer).p, 2, groups, 0)
                      ? (regmatch_t){-1, -1}
                      : groups[groups[1].rm_so >= 0];
    if (answer->rm_so >= 0)
        *text = str_between(text->p + answer->rm_so, text->p + answer->rm_eo);
    return answer->rm_so >= 0;
}
