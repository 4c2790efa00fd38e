#include "json/skeleton.h"

static const struct hole past_the_end = {UINT16_MAX, UINT16_MAX, JSON_NULL};

void skeleton_init(struct skeleton *skeleton, struct str text)
{
    size_t size = text.n + SKELETON_STRIDE;
    uint8_t *ranges = xcalloc(2, size);
    *skeleton = (struct skeleton){.length = text.n, .lowest = ranges, .spread = ranges + size};

    /* Past the end, any byte fits. */
    memcpy(skeleton->lowest, text.p, text.n);
    memset(skeleton->spread + text.n, UINT8_MAX, SKELETON_STRIDE);
    vec_push(&skeleton->holes, past_the_end);
}

/* Any digits in these places leave the value valid. */
static void allow_digits(struct skeleton *skeleton, struct str text, const struct json_value *value)
{
    const char *end = value->text.p + value->text.n;
    for (const char *p = value->text.p; p < end; p++) {
        if (!is_digit(*p))
            continue;

        /* An integer has no leading zero. Inside a list or an object, a string's digits are taken for one
         * too. */
        bool leads = value->type != JSON_STRING && !is_digit(p[-1]) && p[-1] != '.' && is_digit(p[1]);
        uint8_t lowest = leads ? '1' : '0';
        skeleton->lowest[p - text.p] = lowest;
        skeleton->spread[p - text.p] = (uint8_t)('9' - lowest);
    }
}

void skeleton_add_hole(struct skeleton *skeleton, struct str text, const struct json_value *value)
{
    /* The marks of an empty string could not be told apart, and other digits could make an escape invalid. */
    if (!value->text.n || memchr(value->text.p, '\\', value->text.n))
        return;

    size_t start = (size_t)(value->text.p - text.p);
    *vec_last(&skeleton->holes) =
        (struct hole){(uint16_t)start, (uint16_t)(start + value->text.n), (uint8_t)value->type};
    vec_push(&skeleton->holes, past_the_end);
    allow_digits(skeleton, text, value);
}

void skeleton_free(struct skeleton *skeleton)
{
    xfree(skeleton->lowest);
    vec_free(&skeleton->holes);
}
