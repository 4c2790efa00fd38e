/* Knowing a dump, and loading it within limits. */
#include "read/flight/flight.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/message.h"
#include "read/left_out.h"

/* The limits follow from the bytes on the disk, so that a small file stays cheap. Real dumps keep far below.
 */
enum {
    BASE_BYTES = 32 << 20,
    MAX_BYTES = 1 << 30,
    MAX_GZIP_RATIO = 256,
    BYTES_PER_ITEM = 16,
    BASE_WORK = 1 << 20,
    WORK_PER_BYTE = 32,
};

/* Whether the first key is one that a dump has at its top. A trace has a pg_config too, further in. */
static bool starts_like_json_dump(struct str head)
{
    static const char *const keys[] = {"comm_lib_version", "entries",   "nccl_comm_state", "nccl_version",
                                       "pg_config",        "pg_status", "version"};
    struct str key;

    head = str_trim(head);
    if (!str_starts(head, "{"))
        return false;

    head = str_trim(str_after(head, 1));
    if (!str_starts(head, "\""))
        return false;

    head = str_after(head, 1);
    return str_split(&head, "\"", &key) && str_choose(key, keys, COUNT_OF(keys)) >= 0 &&
           !str_find(head, "\"traceEvents\"");
}

static int detect(struct profile *p, bool named)
{
    enum { HEAD_SIZE = 32 << 10 };
    static const char *const signs[] = {"pg_config", "time_created_ns", "comm_lib_version", "pg_status",
                                        "collective_seq_id"};
    struct str head = input_window(&p->in);
    head.n = MIN(head.n, HEAD_SIZE);

    bool is_pickle = starts_like_pickle(head);
    if (!is_pickle && !starts_like_json_dump(head))
        return 0;

    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (str_find(head, signs[i]))
            return is_pickle ? RICH_DUMP_PICKLE : RICH_DUMP_JSON;
    return is_pickle && named ? RICH_DUMP_PICKLE : 0;
}

/* A pipe has no size to go by. */
static size_t max_bytes_of(const struct profile *p)
{
    struct stat info;
    if (strcmp(p->path, "-") == 0 || stat(p->path, &info) || !S_ISREG(info.st_mode))
        return MAX_BYTES;
    return MIN(BASE_BYTES + (size_t)info.st_size * MAX_GZIP_RATIO, MAX_BYTES);
}

/* With the cause alone. */
static int parse(struct reading *run, struct profile *p, size_t max_bytes)
{
    struct str bytes = input_window(&p->in);
    if (bytes.n > max_bytes)
        return fail("refused: it unpacks to over %s, far more than a dump of its size",
                    human_size((double)max_bytes).text);
    if (input_was_cut(&p->in))
        return fail("the gzip stream is cut short or damaged; copy it again");
    if (!bytes.n)
        return fail("empty; see whether its writer was stopped or its disk was full");

    struct tree tree = tree_new(max_bytes / BYTES_PER_ITEM);
    int status =
        str_starts(str_trim(bytes), "{") ? tree_from_json(&tree, bytes) : tree_from_pickle(&tree, bytes);
    if (!status)
        status =
            flight_put_records(run, p, &tree, (int64_t)MIN(BASE_WORK + bytes.n * WORK_PER_BYTE, max_bytes));

    tree_free(&tree);
    return status;
}

static int load(struct reading *run, struct profile *p)
{
    if (p->side_files.n)
        return fail("%s and %s are both dumps of rank %" PRId64
                    ", so neither is read; name the dumps of one run and one moment",
                    p->path, p->side_files.v[0], p->rank);

    size_t max_bytes = max_bytes_of(p);
    if (input_want(&p->in, max_bytes + 1))
        return -1;
    return parse(run, p, max_bytes) ? fail("%s: %s", p->in.name, failure()) : 0;
}

const struct format flight_format = {"flight-recorder", HOLDS_DUMP, detect, NULL, load, false};
