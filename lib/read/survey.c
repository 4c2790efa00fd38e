#include "read/survey.h"

const struct survey no_survey = {
    .rank = NONE, .world_size = NONE, .pid = NONE, .start = NONE, .end = NONE, .base = NONE};

void survey_cover(struct survey *s, int64_t start, int64_t end)
{
    if (start == NONE)
        return;

    if (s->start == NONE || start < s->start)
        s->start = start;
    s->end = MAX(s->end, MAX(start, end));
}

void profile_survey(struct profile *p, enum survey_depth depth, struct survey *s)
{
    if (!p->format->survey)
        return;
    if (depth == SURVEY_HEAD) {
        p->format->survey(p, depth, s);
        return;
    }

    bool is_pipe = p->in.window != NULL;
    if (!is_pipe && !profile_open(p))
        p->format->survey(p, depth, s);
    profile_rest(p);
}
