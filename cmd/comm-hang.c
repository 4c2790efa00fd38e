/* comm-hang: the records of flight recorder dumps in; `finding`, `note` and `hang_wait` records and one
 * `hang_summary` out. It holds one rank's calls, and a small digest of each rank.
 *
 *     trace-read DUMP_DIR | comm-hang | trace-write --to summary
 */
#include "cli/filter.h"
#include "job/dump_verdict.h"

static struct filter filter;
static struct dump_verdict verdict;
static struct dump dump;
static bool has_dump;

static const struct command command = {"comm-hang",
                                       "[FILE]...",
                                       "Name the rank that a job hangs on, how it failed, and the line.",
                                       "trace-read DUMP_DIR | comm-hang | trace-write --to summary",
                                       "records of dumps from trace-read",
                                       NULL,
                                       filter_options};

/* Only a dump's own rank may add to it: another's calls would give a wrong verdict. */
static int take_record(struct record *r)
{
    if (dump_begins(r)) {
        if (has_dump)
            dump_verdict_add(&verdict, &dump);
        has_dump = true;
    } else if (str_starts(record_get(r, F_type)->text, "dump_") &&
               (!has_dump || record_rank(r) != dump.rank)) {
        return fail("a dump's records must follow its source record, as trace-read writes them");
    }
    return dump_take(&dump, r, &verdict.names);
}

int main(int argc, char **argv)
{
    filter_start(&filter, &command, argc, argv);

    dump_verdict_init(&verdict);
    while (filter_next(&filter))
        filter_check(&filter, take_record(&filter.record));

    if (has_dump)
        dump_verdict_add(&verdict, &dump);
    else
        say("no dump of the flight recorder in the input");

    struct buf records = {0};
    dump_verdict_finish(&verdict, true, &records);
    buf_add(&cli_out, buf_str(&records));
    buf_free(&records);
    dump_free(&dump);
    return cli_finish();
}
