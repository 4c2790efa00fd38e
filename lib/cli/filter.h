/* The frame of a command that reads records:
 *
 *     filter_start(&filter, &command, argc, argv);
 *     while (filter_next(&filter))
 *         filter_check(&filter, take(&filter.record));
 */
#ifndef CLI_FILTER_H
#define CLI_FILTER_H

#include "cli/cli.h"
#include "record/stream.h"

/* For a command's `shared` table: --pass and --skip-bad, or the second alone. */
extern const struct option_row filter_options[], sink_options[];

struct filter {
    struct stream stream;
    struct record record;
    bool passes_sources; /* the default for a command with filter_options */
    bool passes_all;
    bool takes_any_type; /* else a record of a type that has no schema gets a warning */
};

/* Does what cli_start does, and fills `f` to read the operands. */
void filter_start(struct filter *f, const struct command *command, int argc, char **argv);
/* Refuses an output that is one of the inputs. `path` may be NULL. */
void filter_protect(const struct filter *f, const char *path);
/* Refills the record, and passes it on if it should be. False after the last; an error ends the command. */
bool filter_next(struct filter *f);
/* Stops at the current record because of failure(); with --skip-bad, a faulty one is only counted. */
void filter_reject(struct filter *f);

/* Rejects the current record if the call that took it failed. */
static inline void filter_check(struct filter *f, int status)
{
    if (unlikely(status < 0))
        filter_reject(f);
}

#endif
