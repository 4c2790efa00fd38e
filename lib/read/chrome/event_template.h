/* From the fields of a Chrome event to the timeline, in two steps. The first makes a template of all that
 * other events may share: the name, the lane and the detail. The second adds the event's times and ids. */
#ifndef READ_CHROME_EVENT_TEMPLATE_H
#define READ_CHROME_EVENT_TEMPLATE_H

#include "read/chrome/fields.h"

enum event_sort { SORT_UNREPEATABLE, SORT_IGNORED, SORT_SPAN, SORT_FLOW, SORT_COUNTER, SORT_ALLOCATION };

struct event_template {
    struct event event;
    uint32_t arg_details[FIRST_ARGS]; /* of a counter; NO_ID for an argument that is no sample */
    uint64_t also_unused;             /* slots, beside those of its sort */
    uint8_t sort;
    char phase;
};

/* By sort: the slots whose values do not go into the template. */
struct template_slots {
    uint64_t varying; /* add_by_template reads these */
    uint64_t unused;
};
extern const struct template_slots template_slots[];

/* Takes both steps, and leaves the template. */
enum event_result add_new_event(struct chrome_part *part, const struct fields *f, char phase,
                                struct event_template *template);
/* The second step. `f` needs only the varying slots. */
enum event_result add_by_template(struct chrome_part *part, const struct fields *f,
                                  const struct event_template *template);

static inline bool keeps_args(const struct chrome_part *part, enum category category)
{
    return part->keep_args || (part->keep_call_args && category == CAT_RUNTIME);
}

/* From event_detail.c. `event` has its name and category, and `key` is that of the counter's argument. */
uint32_t span_detail(struct chrome_part *part, const struct fields *f, const struct event *event);
uint32_t counter_detail(struct chrome_part *part, const struct fields *f, const struct json_value *key);
/* A value without its spaces, among the names. */
uint32_t compact_of(struct chrome_part *part, const struct json_value *value);

#endif
