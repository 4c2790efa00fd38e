/* The captures of graphs are no ranks. Each goes with the traces in the folder of its server. */
#include "read/captures.h"

#include <limits.h>

#include "base/file.h"
#include "base/message.h"
#include "discover/planner.h"

/* With a final slash, and empty if it is gone. The caller frees it. */
static char *real_folder(const char *path, size_t length)
{
    char *folder = xprintf("%.*s.", (int)length, path), real[PATH_MAX];
    char *result = realpath(folder, real) ? xprintf("%s/", real) : xstrdup("");
    xfree(folder);
    return result;
}

void add_capture(struct planner *plan, const char *path)
{
    struct found_capture capture = {.path = xstrdup(path),
                                    .home = real_folder(path, capture_home_length(path)),
                                    .rank = capture_rank(path)};
    vec_push(&plan->captures, capture);
}

/* The nearest folder around the trace that has captures, or NULL. */
static const char *home_of(const struct planner *plan, const char *path)
{
    char *folder = real_folder(path, (size_t)(path_base(path) - path));
    const char *home = NULL;

    vec_each (capture, &plan->captures)
        if (str_starts(str_of(folder), capture->home) && (!home || strlen(capture->home) > strlen(home)))
            home = capture->home;
    xfree(folder);
    return home;
}

/* An engine may record the captures of its first rank only. The other ranks then borrow those. */
static void give_to_entry(const struct planner *plan, struct entry *entry, const char *home)
{
    int64_t own = entry->claim != NONE ? entry->claim : MAX(entry->p.rank, 0), first = INT64_MAX;
    bool has_own = false;

    vec_each (capture, &plan->captures) {
        if (strcmp(capture->home, home) == 0) {
            has_own |= MAX(capture->rank, 0) == own;
            first = MIN(first, MAX(capture->rank, 0));
        }
    }

    entry->p.borrows_captures = !has_own;
    vec_each (capture, &plan->captures)
        if (strcmp(capture->home, home) == 0 && MAX(capture->rank, 0) == (has_own ? own : first))
            vec_push(&entry->p.captures, xstrdup(capture->path));
}

void give_captures(struct planner *plan)
{
    if (!plan->captures.n)
        return;

    vec_each (entry, &plan->entries) {
        const char *home = entry->p.format == &chrome_format ? home_of(plan, entry->p.path) : NULL;
        if (home)
            give_to_entry(plan, entry, home);
    }

    if (!plan->entries.n && !plan->left_out.n) {
        const char *path = plan->captures.v->path;
        char *problem = xprintf("%s: a capture of graphs, with no trace of their replay; give the folder "
                                "that holds both",
                                path);
        vec_push(
            &plan->left_out,
            (struct left_out){
                .path = xstrdup(path), .rank = NONE, .cause = LEFT_EMPTY, .problem = problem, .alone = true});
    }
}
