#include "read/peaks.h"

#include <fnmatch.h>
#include <math.h>
#include <unistd.h>

#include "base/file.h"
#include "base/message.h"
#include "read/tables/table.h"

/* The bytes in which table_open looks for the separator and the header. */
enum { TABLE_HEAD = 32 << 10 };

struct peak_choice peak_choice;

static int read_peak(struct table *csv, const char *heading, double *peak)
{
    int column = table_column(csv, heading);
    *peak = NAN;
    if (table_cell(csv, column).n && (!parse_double(table_number(csv, column), peak) || *peak <= 0))
        return table_refuse(csv, column, "a number above 0, or nothing");
    return 0;
}

static int read_rows(struct peak_table *table, struct table *csv)
{
    int device = table_column(csv, "device"), status;
    if (device == NO_COLUMN)
        return fail("%s: a table of peaks needs a column `device`; see trace-efficiency(1)", csv->in->name);

    while ((status = table_next(csv)) > 0) {
        struct peaks peaks = {.tflops[PRECISION_OTHER] = NAN};
        if (read_peak(csv, "gbps", &peaks.gbps))
            return -1;
        for (size_t precision = PRECISION_FP64; precision < PRECISION_COUNT; precision++)
            if (read_peak(csv, precision_names[precision], &peaks.tflops[precision]))
                return -1;

        if (table_cell(csv, device).n)
            vec_push(&table->rows, (struct listed_peaks){str_copy(table_cell(csv, device)), peaks});
    }
    return status;
}

static int read_file(struct peak_table *table, const char *path)
{
    struct input in = {0};
    int status = input_open(&in, path);
    if (!status)
        status = input_want(&in, TABLE_HEAD);

    if (!status) {
        struct table csv;
        status = table_open(&csv, &in);
        if (!status)
            status = read_rows(table, &csv);
        table_close(&csv);
    }

    input_close(&in);
    return status;
}

static int read_installed(struct peak_table *table)
{
    char *command = realpath("/proc/self/exe", NULL);
    if (!command)
        return 0;

    char *folder = path_folder(command), *path = xprintf("%s/../share/tracepipe/peaks.csv", folder);
    int status = access(path, F_OK) == 0 ? read_file(table, path) : 0;

    xfree(command);
    xfree(folder);
    xfree(path);
    return status;
}

int peak_table_load(struct peak_table *table, struct peak_choice choice)
{
    *table = (struct peak_table){.choice = choice};

    const char *own = choice.path ? choice.path : getenv("TRACEPIPE_PEAKS");
    if (own && *own && read_file(table, own))
        return -1;
    return read_installed(table);
}

void peak_table_free(struct peak_table *table)
{
    vec_each (row, &table->rows)
        xfree(row->device);
    vec_free(&table->rows);
}

static struct peaks listed_peaks(const struct peak_table *table, const char *device)
{
    vec_each (row, &table->rows)
        if (fnmatch(row->device, device, FNM_CASEFOLD) == 0)
            return row->peaks;

    struct peaks unknown = {.gbps = NAN};
    for (size_t precision = 0; precision < PRECISION_COUNT; precision++)
        unknown.tflops[precision] = NAN;
    return unknown;
}

struct peaks peaks_of(const struct peak_table *table, const char *device)
{
    struct peaks peaks = listed_peaks(table, device);

    if (table->choice.gbps > 0)
        peaks.gbps = table->choice.gbps;
    if (table->choice.tflops > 0)
        for (size_t precision = 0; precision < PRECISION_COUNT; precision++)
            peaks.tflops[precision] = table->choice.tflops;
    return peaks;
}
