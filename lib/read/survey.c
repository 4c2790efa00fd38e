#include "read/survey.h"

const struct survey no_survey = {
    .rank = NONE, .world_size = NONE, .pid = NONE, .start = NONE, .end = NONE, .base = NONE};

void survey_cover(struct survey *s, int64_t start, int64_t end)
{
    if (start == NONE)
        return;

    if (s->start == NONE || start < s->start)
        s->start = start;
    s->end = MOST(s->end, MOST(start, end));
}

static survey_function *survey_of(const struct format *format)
{
    if (format == &chrome_format)
        return chrome_survey;
    if (format == &ascend_db_format)
        return ascend_db_survey;
    if (format == &hccl_db_format)
        return hccl_db_survey;
    return format == &kernel_csv_format ? kernel_csv_survey : format->survey;
}

void profile_survey(struct profile *p, enum survey_depth depth, struct survey *s)
{
    if (!survey_of(p->format))
        return;
    if (depth == SURVEY_HEAD) {
        survey_of(p->format)(p, depth, s);
        return;
    }

    bool is_pipe = p->in.window != NULL;
    if (!is_pipe && !profile_open(p))
        survey_of(p->format)(p, depth, s);
    profile_rest(p);
}
