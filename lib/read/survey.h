/* What can be learnt about a file without reading its events: enough to tell which files make which rank. */
#ifndef READ_SURVEY_H
#define READ_SURVEY_H

#include "read/format.h"
#include "read/members.h"

enum device_work { DEVICE_WORK_UNKNOWN, DEVICE_WORK_ABSENT, DEVICE_WORK_PRESENT };

/* Integers that are not known are NONE. */
struct survey {
    int64_t rank; /* the file's own word; it may be below 0 */
    int64_t world_size;
    int64_t pid; /* of the framework's process */

    /* The stretch of time that its events were seen to cover, in ns after `base`. */
    int64_t start, end, base;

    enum device_work device_work;
    bool wants_whole;     /* its rank or ranks may stand further on */
    bool several_ranks;   /* it was merged from the files of several */
    bool is_empty;        /* it has no event with a time */
    uint64_t fingerprint; /* the same for copies of a file; 0 when not known */

    struct memberships memberships; /* the ranks count from the file's first; free the list */
};

extern const struct survey no_survey;

/* Widens the stretch of time. A `start` that is NONE does nothing. */
void survey_cover(struct survey *s, int64_t start, int64_t end);

/* Adds what the format can tell at this depth. For SURVEY_HEAD the file is open, and stays so. For
 * SURVEY_WHOLE it opens and closes it. A file that is broken tells less; reading will report it. */
void profile_survey(struct profile *p, enum survey_depth depth, struct survey *s);

/* The `survey` members of formats. */
typedef void survey_function(struct profile *p, enum survey_depth depth, struct survey *s);
survey_function chrome_survey, ascend_db_survey, hccl_db_survey, kernel_csv_survey;

#endif
