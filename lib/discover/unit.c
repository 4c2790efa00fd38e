#include "discover/unit.h"

#include <stddef.h>
#include <sys/stat.h>

#include "base/message.h"

/* A stored unit is this word, the unit's rank, and for each file its path and then words of the form
 * NAME=VALUE. */
#define FIRST_WORD "tracepipe-unit-1"

enum member_type { MEMBER_INT, MEMBER_FLAG, MEMBER_REAL, MEMBER_TEXT, MEMBER_PATHS };

#define STORED(name, type) \
    { \
#name, type, offsetof(struct profile, name) \
    }

/* What planning finds out about a file, and reading needs. */
static const struct stored_member {
    const char *name;
    enum member_type type;
    size_t offset;
} stored_members[] = {
    STORED(rank, MEMBER_INT),
    STORED(device, MEMBER_INT),
    STORED(world_size, MEMBER_INT),
    STORED(rank_is_guess, MEMBER_FLAG),
    STORED(rank_is_forced, MEMBER_FLAG),
    STORED(tick_mhz, MEMBER_REAL),
    STORED(metadata, MEMBER_TEXT),
    STORED(side_files, MEMBER_PATHS),
    STORED(slices, MEMBER_PATHS),
    STORED(replica, MEMBER_INT),
    STORED(rank_offset, MEMBER_INT),
    STORED(own_rank, MEMBER_INT),
    STORED(level, MEMBER_INT),
    STORED(stage, MEMBER_INT),
    STORED(stage_count, MEMBER_INT),
    STORED(members, MEMBER_TEXT),
    STORED(captures, MEMBER_PATHS),
    STORED(borrows_captures, MEMBER_FLAG),
};

static void note_failure(struct reading *run, const struct profile *p)
{
    char *problem = xstrdup(failure());
    put_left_out(run->out, &(struct left_out){.path = p->path,
                                              .format = p->format->name,
                                              .rank = p->rank,
                                              .cause = LEFT_UNREADABLE,
                                              .problem = problem});
    xfree(problem);
}

size_t unit_read(struct reading *run, struct unit *unit, void (*complain)(void))
{
    size_t failed = 0;

    run->first_step = 0;
    vec_each (file, &unit->files) {
        if (!run->out->error && profile_read(run, file)) {
            /* A rank whose dump cannot be read must not pass for one that left none. */
            if (run->notes_left_out || file->format->content == HOLDS_DUMP)
                note_failure(run, file);
            complain();
            failed++;
        }
        warnings_show();
    }
    return failed;
}

static void stamp_file(struct buf *out, const char *path)
{
    struct stat info;
    if (stat(path, &info))
        info = (struct stat){0};
    buf_printf(out, "%lld@%lld.%09ld", (long long)info.st_size, (long long)info.st_mtim.tv_sec,
               info.st_mtim.tv_nsec);
}

static void stamp_others(struct buf *out, const path_list *paths)
{
    vec_each (path, paths) {
        buf_char(out, '+');
        stamp_file(out, *path);
    }
}

void profile_stamp(struct buf *out, const struct profile *p)
{
    stamp_file(out, p->path);
    stamp_others(out, &p->slices);
    stamp_others(out, &p->side_files);
    stamp_others(out, &p->captures);
}

static void store_member(struct buf *out, const struct stored_member *member, const struct profile *p)
{
    const void *value = (const char *)p + member->offset;

    switch (member->type) {
    case MEMBER_INT:
        if (*(const int64_t *)value != NONE)
            buf_printf(out, "%s=%lld%c", member->name, (long long)*(const int64_t *)value, '\0');
        break;
    case MEMBER_FLAG:
        if (*(const bool *)value)
            buf_printf(out, "%s=%c", member->name, '\0');
        break;
    case MEMBER_REAL:
        if (*(const double *)value > 0)
            buf_printf(out, "%s=%.17g%c", member->name, *(const double *)value, '\0');
        break;
    case MEMBER_TEXT:
        if (*(char *const *)value)
            buf_printf(out, "%s=%s%c", member->name, *(char *const *)value, '\0');
        break;
    case MEMBER_PATHS:
        vec_each (path, (const path_list *)value)
            buf_printf(out, "%s=%s%c", member->name, *path, '\0');
        break;
    }
}

void unit_store(const struct unit *unit, struct buf *out)
{
    buf_printf(out, FIRST_WORD "%c", '\0');
    if (unit->rank != NONE)
        buf_int(out, unit->rank);
    buf_char(out, '\0');

    vec_each (file, &unit->files) {
        buf_printf(out, "path=%s%cformat=%s%cstamp=", file->path, '\0', file->format->name, '\0');
        profile_stamp(out, file);
        buf_char(out, '\0');
        for (size_t i = 0; i < COUNT_OF(stored_members); i++)
            store_member(out, &stored_members[i], file);
    }
}

static void load_member(struct profile *p, const struct stored_member *member, struct str text)
{
    void *value = (char *)p + member->offset;

    switch (member->type) {
    case MEMBER_INT:
        *(int64_t *)value = parse_int(text);
        break;
    case MEMBER_FLAG:
        *(bool *)value = true;
        break;
    case MEMBER_REAL:
        if (!parse_double(text, value))
            *(double *)value = 0;
        break;
    case MEMBER_TEXT:
        xfree(*(char **)value);
        *(char **)value = str_copy(text);
        break;
    case MEMBER_PATHS:
        vec_push((path_list *)value, str_copy(text));
        break;
    }
}

static void load_word(struct unit *unit, struct str word)
{
    const char *equals = memchr(word.p, '=', word.n);
    if (!equals)
        return;
    struct str name = str_between(word.p, equals), text = str_after(word, name.n + 1);

    /* A word is followed by its NUL. */
    if (str_is(name, "path"))
        vec_push(&unit->files, profile_new(text.p));
    if (!unit->files.n)
        return;

    if (str_is(name, "format"))
        vec_last(&unit->files)->format = format_named(text);
    for (size_t i = 0; i < COUNT_OF(stored_members); i++)
        if (str_is(name, stored_members[i].name))
            load_member(vec_last(&unit->files), &stored_members[i], text);
}

static bool next_word(struct str *rest, struct str *word)
{
    const char *end = rest->n ? memchr(rest->p, '\0', rest->n) : NULL;
    if (!end)
        return false;

    *word = str_between(rest->p, end);
    *rest = str_after(*rest, word->n + 1);
    return true;
}

int unit_load(struct unit *unit, struct str words)
{
    struct str word;
    *unit = (struct unit){.rank = NONE};

    bool is_unit = next_word(&words, &word) && str_is(word, FIRST_WORD) && next_word(&words, &word);
    if (is_unit)
        unit->rank = parse_int(word);
    while (is_unit && next_word(&words, &word))
        load_word(unit, word);

    vec_each (file, &unit->files)
        is_unit &= file->format != NULL;
    if (!is_unit || words.n || !unit->files.n)
        return fail("not a list of a rank's files as this version writes it; plan again");
    return 0;
}

void unit_free(struct unit *unit)
{
    vec_each (file, &unit->files)
        profile_free(file);
    vec_free(&unit->files);
}
