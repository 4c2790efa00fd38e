#include "job/earlier.h"

#include "base/message.h"
#include "job/steps.h"

/* Returns whether there is such a file. */
static bool add_file(name_list *paths, const struct outdir *out, const char *name)
{
    bool there = outdir_has(out, name);
    if (there)
        vec_push(paths, outdir_path(out, name));
    return there;
}

static bool has_units(const struct outdir *out)
{
    name_list units = {0};
    bool has_any = list_units(out, false, &units) == 0 && units.n;
    name_list_free(&units);
    return has_any;
}

int list_run_files(const char *folder, name_list *paths)
{
    struct outdir out = {.path = folder};
    if (!outdir_has(&out, "ranks/list"))
        return fail("%s: is no folder of results of trace-analyze, as it has no ranks/list", folder);

    if (outdir_has(&out, DUMPS_FILE) && !has_units(&out))
        return fail("%s: is made from dumps, which have no steps to compare; --against needs profiles",
                    folder);

    /* A plan that finds other profiles removes the note of the merge. */
    if (outdir_has(&out, MERGED_FILE) && add_file(paths, &out, DIGEST_FILE))
        return 0;

    name_list units = {0};
    int status = list_units(&out, false, &units);
    for (size_t i = 0; i < units.n && !status; i++) {
        char *summary = unit_file(units.v[i], "ndjson");
        if (!add_file(paths, &out, summary))
            status =
                fail("%s/%s: is missing, so that analysis did not finish; run it again", folder, summary);
        xfree(summary);
    }
    add_file(paths, &out, "ranks/left-out");

    name_list_free(&units);
    return status;
}
