/* What every command shares: the option table, --help, standard output and the exit status. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "base/buf.h"
#include "base/message.h"

typedef VEC(const char *) text_list;

/* A row of a command's table, which ends with an empty row. One of the pointers says where the value goes. */
struct option_row {
    const char *name;
    char letter;
    const char *value; /* its name in --help; NULL for a flag */
    const char *help;
    bool *flag;
    const char **text;
    text_list *texts; /* of an option that may be repeated, in their order */
    int64_t *count;   /* a whole number, 0 or more */
    int64_t *size;    /* bytes, with K, M or G (of 1024) */
    int64_t *time;    /* nanoseconds, or with us, ms or s */
    double *real;
    int *choice; /* the index of the given word in `value`, a list such as "a|b|c" */
};

struct command {
    const char *name, *operands, *summary, *example;
    const char *wants; /* what to pipe into it; NULL when it reads no standard input */
    const struct option_row *options;
    const struct option_row *shared; /* a second table */
    bool runs_program;               /* options end at the first operand */
};

struct operands {
    char **v;
    size_t n;
};

/* Standard output. */
extern struct buf cli_out;

/* Fills in the options, and returns the operands: "-" alone when there are none and the command reads input.
 */
struct operands cli_start(const struct command *command, int argc, char **argv);
/* Nanoseconds, as an option with `time` reads them; NONE if the text is not a time. */
int64_t cli_parse_time(struct str text);
/* Whether --strict was given. */
bool cli_strict(void);
/* Shows failure(), and makes the final status 1. */
void cli_complain(void);
/* Shows failure(), and ends with status 1. */
_Noreturn void cli_die(void);
/* Ends with status 2. */
_Noreturn void cli_misuse(const char *format, ...) PRINTF(1, 2);
/* Flushes, shows the warnings, and returns the exit status. */
MUST_CHECK int cli_finish(void);

/* Ends the command if a library call failed. */
static inline void cli_check(int status)
{
    if (status < 0)
        cli_die();
}

#endif
