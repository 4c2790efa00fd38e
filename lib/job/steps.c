#include "job/steps.h"

#include "base/message.h"

/* A key is words that each end in a NUL: this one, the options, "--", and the unit. */
#define KEY_VERSION "tracepipe " TRACEPIPE_VERSION " summary " SUMMARY_VERSION

const char *const summary_extensions[] = {
    [PART_SUMMARY] = "ndjson", [PART_BULK] = "bulk.ndjson.gz", [PART_TIMELINE] = "timeline"};

char *unit_file(const char *name, const char *extension)
{
    return xprintf("ranks/%s.%s", name, extension);
}

bool unit_has(const struct outdir *out, const char *name, const char *extension)
{
    char *file = unit_file(name, extension);
    bool there = outdir_has(out, file);
    xfree(file);
    return there;
}

bool is_unit_name(struct str name)
{
    if (str_starts(name, "other"))
        name = str_after(name, strlen("other"));

    for (size_t i = 0; i < name.n; i++)
        if (!is_digit(name.p[i]))
            return false;
    return name.n > 0;
}

int list_units(const struct outdir *out, bool pending_only, name_list *names)
{
    struct buf list = {0};
    int status = outdir_read(out, "ranks/list", &list);
    if (status)
        fail("%s; take --step plan first", failure());

    for (struct str rest = buf_str(&list), line; !status && str_split(&rest, "\n", &line);) {
        if (!line.n)
            continue;
        if (!is_unit_name(line)) {
            status = fail("%s/ranks/list: '%.*s' is not a rank; plan again", out->path, STR_ARG(line));
            break;
        }

        char *name = str_copy(line);
        if (pending_only && unit_has(out, name, "ndjson"))
            xfree(name);
        else
            vec_push(names, name);
    }

    buf_free(&list);
    return status;
}

void key_begin(struct buf *key, const struct job_options *options)
{
    buf_add(key, STR(KEY_VERSION "\0"));
    if (options->strict)
        buf_add(key, STR("--strict\0"));
    buf_add(key, options->reading);
    buf_add(key, STR("--\0"));
}

/* Takes `word` off the start of `rest`, if it is there. */
static bool skip(struct str *rest, struct str word)
{
    if (rest->n < word.n || memcmp(rest->p, word.p, word.n) != 0)
        return false;

    *rest = str_after(*rest, word.n);
    return true;
}

int key_split(struct str key, struct job_options *options, struct str *unit)
{
    if (!skip(&key, STR(KEY_VERSION "\0")))
        return fail("was planned by another version; plan again");
    options->strict = skip(&key, STR("--strict\0"));

    options->reading = (struct str){key.p, 0};
    while (!skip(&key, STR("--\0"))) {
        const char *end = key.n ? memchr(key.p, '\0', key.n) : NULL;
        if (!end)
            return fail("is cut short; plan again");
        options->reading = str_between(options->reading.p, end + 1);
        key = str_between(end + 1, key.p + key.n);
    }

    *unit = key;
    return 0;
}
