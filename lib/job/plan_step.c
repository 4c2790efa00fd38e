/* The plan decides everything first, and changes the folder only when nothing is in the way. */
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/message.h"
#include "discover/plan.h"
#include "job/steps.h"
#include "job/tables.h"

struct planning {
    struct outdir *out;
    const struct job_options *options;
    struct plan plan;

    bool is_first;       /* the folder has no `ranks` yet */
    struct intern units; /* their names */
    bool has_pending;    /* some unit is to be summarized */
    name_list removals;
    VEC(struct small_file) writes;
    struct buf stored; /* what a file holds now */
};

/* Other nodes and other working folders must find the files. */
static int make_absolute(char *const *operands, size_t count, name_list *paths)
{
    char *here = getcwd(NULL, 0);
    int status = 0;

    for (size_t i = 0; i < count && !status; i++) {
        if (operands[i][0] == '/')
            vec_push(paths, xstrdup(operands[i]));
        else if (here)
            vec_push(paths, xprintf("%s/%s", here, operands[i]));
        else
            status = fail_errno("the working folder");
    }

    xfree(here);
    return status;
}

/* Whether it is one of our files in the folder, which this very run may replace. */
static bool is_own_result(const struct outdir *out, const char *path)
{
    static const char *const folders[] = {"", "ranks/"};
    bool own = false;

    for (size_t i = 0; i < COUNT_OF(folders) && !own; i++) {
        char *name = xprintf("%s%s", folders[i], path_base(path)), *ours = outdir_path(out, name);
        own = map_find(&out->manifest.files, str_of(name)) && same_file(path, ours);
        xfree(ours);
        xfree(name);
    }
    return own;
}

/* The tables and summaries of one run repeat each other, so read together they would count a rank many times.
 */
static int refuse_results(const char *digest)
{
    int length = (int)(strlen(digest) - strlen("/" DIGEST_FILE));
    return fail("%.*s: holds the results of an earlier run, and no profile; compare with it by --against, or "
                "judge it again by giving its ranks/*.ndjson to trace-diagnose",
                length, digest);
}

static int check_inputs(const struct planning *p, const char *first_operand)
{
    bool has_profile = false;

    vec_each (unit, &p->plan.units) {
        vec_each (file, &unit->files) {
            if (is_own_result(p->out, file->path))
                return fail("%s: is a result of an earlier run into %s, and no profile", file->path,
                            p->out->path);
            if (file->format->content == HOLDS_TABLE && str_ends(str_of(file->path), "/" DIGEST_FILE))
                return refuse_results(file->path);
            has_profile |= file->format->content != HOLDS_TABLE || file->format->has_ranks;
        }
    }
    if (has_profile)
        return 0;

    if (p->plan.left_out.n > 1)
        return fail("%s (and %zu more that cannot be read)", p->plan.left_out.v[0].problem,
                    p->plan.left_out.n - 1);
    if (p->plan.left_out.n)
        return fail("%s", p->plan.left_out.v[0].problem);
    return fail("%s: found only tables, and no profile; rank-analyze takes event logs and timings",
                first_operand);
}

static bool holds(struct planning *p, const char *name, struct str content)
{
    return outdir_read(p->out, name, &p->stored) == 0 && str_equal(buf_str(&p->stored), content);
}

static void add_write(struct planning *p, const char *name, struct str content)
{
    struct small_file file = {.name = xstrdup(name), .bytes = str_copy(content), .size = content.n};
    vec_push(&p->writes, file);
}

/* Plans that a file holds `content`, or is not there if that is empty. */
static int plan_file(struct planning *p, const char *name, struct str content)
{
    if (content.n && holds(p, name, content))
        return 0;
    if (outdir_check(p->out, name))
        return -1;

    if (content.n)
        add_write(p, name, content);
    else
        vec_push(&p->removals, xstrdup(name));
    return 0;
}

static bool is_intact(const struct planning *p, const char *unit, const char *extension)
{
    char *name = unit_file(unit, extension);
    bool intact = manifest_has(&p->out->manifest, name, outdir_glance(p->out, name));
    xfree(name);
    return intact;
}

/* Whether the summary can be read, and does not end with a `bulk` record. */
static bool stands_alone(const struct planning *p, const char *unit)
{
    char *name = unit_file(unit, summary_extensions[PART_SUMMARY]), *path = outdir_path(p->out, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    xfree(path);
    xfree(name);
    if (fd < 0)
        return false;

    char tail[256];
    off_t start = lseek(fd, 0, SEEK_END) - (off_t)sizeof tail;
    ssize_t got = pread(fd, tail, sizeof tail, MAX(start, 0));
    close(fd);
    return got >= 0 && !str_find((struct str){tail, (size_t)got}, "{\"type\":\"bulk\"");
}

static bool is_summarized(const struct planning *p, const char *unit)
{
    if (!is_intact(p, unit, summary_extensions[PART_SUMMARY]) ||
        !is_intact(p, unit, summary_extensions[PART_TIMELINE]) || unit_has(p->out, unit, "failed"))
        return false;
    return is_intact(p, unit, summary_extensions[PART_BULK]) || stands_alone(p, unit);
}

static int plan_removal(struct planning *p, const char *unit, const char *extension)
{
    char *name = unit_file(unit, extension);
    int status = outdir_has(p->out, name) ? plan_file(p, name, STR("")) : 0;
    xfree(name);
    return status;
}

static int plan_unit(struct planning *p, const char *unit, struct str key)
{
    char *job = unit_file(unit, "job");
    bool same_key = !p->is_first && holds(p, job, key);
    if (!same_key)
        add_write(p, job, key);
    xfree(job);

    if (same_key && is_summarized(p, unit))
        return 0;

    p->has_pending = true;
    if (p->is_first)
        return 0;

    for (enum summary_part part = 0; part < SUMMARY_PARTS; part++)
        if (plan_removal(p, unit, summary_extensions[part]))
            return -1;
    if (plan_removal(p, unit, "failed"))
        return -1;
    return same_key ? 0 : plan_removal(p, unit, "job");
}

static bool is_dump(const struct unit *unit)
{
    return unit->files.v->format->content == HOLDS_DUMP;
}

static int plan_dumps(struct planning *p)
{
    struct unit all = {.rank = NONE}; /* borrows the files */
    vec_each (unit, &p->plan.units)
        if (is_dump(unit))
            vec_each (file, &unit->files)
                vec_push(&all.files, *file);

    struct buf words = {0};
    if (all.files.n)
        unit_store(&all, &words);

    int status = plan_file(p, DUMPS_FILE, buf_str(&words));
    if (!status && all.files.n && !p->units.items.n && p->options->against)
        status = fail("%s: dumps have no steps to compare; --against needs profiles", all.files.v->path);

    buf_free(&words);
    vec_free(&all.files);
    return status;
}

static int plan_units(struct planning *p)
{
    struct buf key = {0}, list = {0};
    size_t others = 0;
    int status = 0;

    for (size_t i = 0; i < p->plan.units.n && !status; i++) {
        const struct unit *unit = &p->plan.units.v[i];
        if (is_dump(unit))
            continue;

        char *name = xprintf("%" PRId64, unit->rank);
        if (unit->rank < 0 || intern_find(&p->units, str_of(name)) != NO_ID) {
            xfree(name);
            name = xprintf("other%zu", others++);
        }
        intern_add(&p->units, str_of(name));
        buf_printf(&list, "%s\n", name);

        key.n = 0;
        key_begin(&key, p->options);
        unit_store(unit, &key);
        status = plan_unit(p, name, buf_str(&key));
        xfree(name);
    }

    /* The list is what marks a folder of results, so it is there even with no unit. */
    if (!status)
        status = plan_file(p, "ranks/list", list.n ? buf_str(&list) : STR("\n"));
    buf_free(&key);
    buf_free(&list);
    return status;
}

static int plan_name(struct planning *p, const char *operand)
{
    char *path = realpath(operand, NULL);
    int status = plan_file(p, NAME_FILE, str_of(path_base(path ? path : operand)));
    xfree(path);
    return status;
}

/* The files of units that are not in the job, and the note that the results are up to date. */
static void plan_removals(struct planning *p)
{
    name_list earlier = outdir_names(p->out, "ranks");

    vec_each (name, &earlier) {
        const char *base = path_base(*name);
        struct str unit = str_between(base, strchrnul(base, '.'));
        if (is_unit_name(unit) && intern_find(&p->units, unit) == NO_ID)
            vec_push(&p->removals, xstrdup(*name));
    }
    name_list_free(&earlier);

    if (p->has_pending)
        vec_push(&p->removals, xstrdup(MERGED_FILE));
}

static int plan_left_out(struct planning *p, bool *incomplete)
{
    struct buf records = {0}, errors = {0};

    vec_each (item, &p->plan.left_out) {
        put_left_out(&records, item);
        if (!left_out_is_error(item))
            warning(1, "%s", item->problem);
        else if (item->rank != NONE)
            buf_printf(&errors, "%" PRId64 "\n", item->rank);
        else
            buf_text(&errors, FAILED_FILE "\n");
    }
    if (p->options->strict && warnings_total())
        buf_text(&errors, FAILED_WARNINGS "\n");
    *incomplete = errors.n > 0;

    int status = plan_file(p, "ranks/left-out", buf_str(&records));
    if (!status)
        status = plan_file(p, "ranks/plan.failed", buf_str(&errors));
    buf_free(&records);
    buf_free(&errors);
    return status;
}

/* Only a file that does not look like ours at a glance is read. */
static int check_result(struct outdir *out, const char *name)
{
    return manifest_has(&out->manifest, name, outdir_glance(out, name)) ? 0 : outdir_check(out, name);
}

/* A clash with a result is refused before any rank is read. */
static int check_results(struct outdir *out, bool compares)
{
    if (check_result(out, "findings.ndjson") || check_result(out, "report.html") ||
        check_result(out, VERDICT_FILE) || check_result(out, MERGED_FILE) || check_result(out, DIGEST_FILE))
        return -1;
    if (compares && (check_result(out, DIFFERENCES_FILE) || check_result(out, DIFFERENCES_TABLE)))
        return -1;

    int status = 0;
    for (size_t i = 0; i < out_table_count && !status; i++) {
        char *csv = xprintf("%s.csv", out_tables[i]), *ndjson = xprintf("%s.ndjson", out_tables[i]);
        status = check_result(out, csv) ? -1 : check_result(out, ndjson);
        xfree(csv);
        xfree(ndjson);
    }
    return status;
}

/* Old summaries go before new keys come, so that a kill leaves none beside a key that it was not made from.
 */
static int carry_out(struct planning *p)
{
    vec_each (name, &p->removals)
        if (outdir_remove(p->out, *name))
            return -1;

    return outdir_write_all(p->out, "ranks", p->writes.v, p->writes.n);
}

static enum step_result plan_all(struct planning *p, const name_list *paths)
{
    bool incomplete;
    if (outdir_load(p->out))
        return STEP_FAILED;

    p->plan = plan_make(paths->v, paths->n, NONE, true);
    p->is_first = !outdir_has(p->out, "ranks");
    if (check_inputs(p, paths->v[0]) || check_results(p->out, p->options->against != NULL) || plan_units(p) ||
        plan_dumps(p) || plan_name(p, paths->v[0]) || plan_left_out(p, &incomplete))
        return STEP_FAILED;
    plan_removals(p);
    if (carry_out(p))
        return STEP_FAILED;

    vec_each (item, &p->plan.left_out)
        if (left_out_is_error(item))
            say("%s", item->problem);
    return incomplete ? STEP_INCOMPLETE : STEP_DONE;
}

enum step_result step_plan(struct outdir *out, const struct job_options *options, char *const *operands,
                           size_t count)
{
    struct planning p = {.out = out, .options = options};
    name_list paths = {0};
    enum step_result result = make_absolute(operands, count, &paths) ? STEP_FAILED : plan_all(&p, &paths);

    vec_each (file, &p.writes) {
        xfree(file->name);
        xfree(file->bytes);
    }
    vec_free(&p.writes);
    name_list_free(&p.removals);
    name_list_free(&paths);
    intern_free(&p.units);
    buf_free(&p.stored);
    plan_free(&p.plan);
    return result;
}
