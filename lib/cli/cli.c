#include "cli/cli.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum {
    MAX_OPTIONS = 64,
    FIRST_LONG = 256, /* getopt's code for the first row: past all letters */
    HELP_COLUMN = 28,
    OUT_BUFFER = 64 << 10,
    EXIT_MISUSE = 2,
};

struct buf cli_out;
static bool strict, wants_help, wants_version, failed;
static const struct option_row *rows[MAX_OPTIONS];
static size_t row_count;

static const struct option_row common[] = {
    {"strict", 0, NULL, "make warnings errors", .flag = &strict},
    {"help", 'h', NULL, "show this help", .flag = &wants_help},
    {"version", 0, NULL, "show the version", .flag = &wants_version},
    {0},
};

static bool stopped_midway;

#ifdef __SANITIZE_ADDRESS__
/* A command that stops midway leaves its memory to the system. LeakSanitizer would call that a leak in some
 * runs and not in others, by what is left on the stack. So it checks only the runs that reach their end.
 * LeakSanitizer calls this hook at exit. It is weak because tests/fuzz/records.c defines its own. */
int __lsan_is_turned_off(void);
__attribute__((weak)) int __lsan_is_turned_off(void)
{
    return stopped_midway;
}
#endif

void cli_misuse(const char *format, ...)
{
    char text[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);

    say("%s; see %s --help", text, message_command);
    stopped_midway = true;
    exit(EXIT_MISUSE);
}

bool cli_strict(void)
{
    return strict;
}

void cli_complain(void)
{
    warnings_show();
    say("%s", failure());
    failed = true;
}

static int close_output(void)
{
    if (buf_flush(&cli_out))
        return -1;
    if (close(STDOUT_FILENO) && errno != EBADF)
        return fail_errno(cli_out.name);
    return 0;
}

int cli_finish(void)
{
    progress_clear();
    if (close_output()) {
        if (cli_out.error == EPIPE) /* the reader has all that it wanted */
            return failed;
        cli_complain();
    }

    warnings_show();
    if (strict && warnings_total() && !failed) {
        say("--strict makes the warnings above errors");
        return EXIT_FAILURE;
    }
    return failed;
}

void cli_die(void)
{
    if (!cli_out.error)
        cli_complain();
    stopped_midway = true;
    exit(cli_finish());
}

static void show_option(const struct option_row *row)
{
    size_t start = cli_out.n;
    if (row->letter)
        buf_printf(&cli_out, "  -%c, ", row->letter);
    else
        buf_text(&cli_out, "      ");
    buf_printf(&cli_out, "--%s %s", row->name, row->value ? row->value : "");

    size_t width = cli_out.n - start;
    if (width >= HELP_COLUMN) {
        buf_char(&cli_out, '\n');
        width = 0;
    }
    buf_repeat(&cli_out, " ", HELP_COLUMN - width);
    buf_printf(&cli_out, "%s\n", row->help);
}

static void show_help(const struct command *command)
{
    buf_printf(&cli_out, "Usage: %s [OPTION]... %s\n%s\n\nOptions:\n", command->name, command->operands,
               command->summary);
    for (size_t i = 0; i < row_count; i++)
        show_option(rows[i]);
    buf_printf(&cli_out, "\nExample:\n  %s\n\nMore: man %s, man tracepipe\n", command->example,
               command->name);
}

static int64_t parse_size(struct str text)
{
    static const char units[] = "kmgt";
    const char *unit = text.n ? strchr(units, tolower((unsigned char)text.p[text.n - 1])) : NULL;
    int64_t factor = 1;
    if (unit) {
        factor = INT64_C(1024) << 10 * (unit - units);
        text.n--;
    }

    double value;
    if (!parse_double(text, &value))
        return NONE;
    return round_to_int(value * (double)factor);
}

int64_t cli_parse_time(struct str text)
{
    static const struct {
        const char *name;
        int scale;
    } units[] = {{"ns", 0}, {"us", 3}, {"µs", 3}, {"ms", 6}, {"s", 9}};

    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (str_ends(text, units[i].name))
            return parse_scaled((struct str){text.p, text.n - strlen(units[i].name)}, units[i].scale);
    return parse_scaled(text, 0);
}

static int parse_choice(struct str text, const char *choices)
{
    struct str rest = str_of(choices), word;
    for (int i = 0; str_split(&rest, "|", &word); i++)
        if (str_equal(word, text))
            return i;
    return -1;
}

/* Returns what the value should have been, or NULL. */
static const char *store(const struct option_row *row, const char *given)
{
    struct str text = str_of(given);
    if (row->flag)
        *row->flag = true;
    if (row->text)
        *row->text = given;
    if (row->texts)
        vec_push(row->texts, given);

    if (row->count) {
        *row->count = parse_int(text);
        if (*row->count < 0)
            return "a whole number, 0 or more";
    }
    if (row->size) {
        *row->size = parse_size(text);
        if (*row->size < 0)
            return "a size, such as 64M";
    }
    if (row->time) {
        *row->time = cli_parse_time(text);
        if (*row->time == NONE)
            return "a time, such as 50us or 1.5ms";
    }
    if (row->choice) {
        *row->choice = parse_choice(text, row->value);
        if (*row->choice < 0)
            return row->value;
    }
    if (row->real && !parse_double(text, row->real))
        return "a number";
    return NULL;
}

/* NULL when getopt's code stands for an error. */
static const struct option_row *row_of(int code)
{
    for (size_t i = 0; i < row_count; i++)
        if (code == rows[i]->letter || code == FIRST_LONG + (int)i)
            return rows[i];
    return NULL;
}

_Noreturn static void refuse_option(int code, const char *word)
{
    if (code == ':')
        cli_misuse("%s needs a value", word);
    if (optopt >= FIRST_LONG)
        cli_misuse("%s takes no value", word);
    if (optopt)
        cli_misuse("unknown option -%c", optopt);
    cli_misuse("unknown option %s", word);
}

static void take_option(int code, const char *word)
{
    const struct option_row *row = row_of(code);
    if (!row)
        refuse_option(code, word);

    const char *wanted = store(row, optarg);
    if (wanted)
        cli_misuse("--%s takes %s, not '%s'", row->name, wanted, optarg);
}

static void parse_options(int argc, char **argv, bool in_order)
{
    struct option longs[MAX_OPTIONS + 1] = {0};
    char letters[2 * MAX_OPTIONS + 3] = {0};
    char *letter = letters;

    /* "+" stops at the first operand, and ":" leaves the messages to us. */
    if (in_order)
        *letter++ = '+';
    *letter++ = ':';

    for (size_t i = 0; i < row_count; i++) {
        const struct option_row *row = rows[i];
        longs[i] =
            (struct option){.name = row->name, .has_arg = row->value != NULL, .val = FIRST_LONG + (int)i};
        if (row->letter)
            *letter++ = row->letter;
        if (row->letter && row->value)
            *letter++ = ':';
    }

    int code;
    while ((code = getopt_long(argc, argv, letters, longs, NULL)) != -1)
        take_option(code, argv[optind - 1]);
}

static void add_rows(const struct option_row *table)
{
    while (table && table->name && row_count < MAX_OPTIONS)
        rows[row_count++] = table++;
}

struct operands cli_start(const struct command *command, int argc, char **argv)
{
    static char dash[] = "-", *standard_input[] = {dash};
    message_command = command->name;

    /* Both come back as errors of write(), so that drafts are removed. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    cli_out = buf_on_file(STDOUT_FILENO, "standard output", OUT_BUFFER);

    add_rows(command->options);
    add_rows(command->shared);
    add_rows(common);
    parse_options(argc, argv, command->runs_program);

    if (wants_help) {
        show_help(command);
        exit(cli_finish());
    }
    if (wants_version) {
        buf_printf(&cli_out, "%s (tracepipe) " TRACEPIPE_VERSION "\n", command->name);
        exit(cli_finish());
    }

    if (optind < argc || !command->wants)
        return (struct operands){argv + optind, (size_t)(argc - optind)};
    if (isatty(STDIN_FILENO))
        cli_misuse("no input: name a file, or pipe in %s, as in `%s`", command->wants, command->example);
    return (struct operands){standard_input, 1};
}
