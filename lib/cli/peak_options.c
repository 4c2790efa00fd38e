#include "cli/peak_options.h"

#include <zlib.h>

const struct option_row peak_options[] = {PEAK_OPTIONS, {0}};

void peak_options_check(void)
{
    if (peak_choice.tflops < 0 || peak_choice.gbps < 0)
        cli_misuse("--peak-tflops and --peak-gbps take a number above 0");
}

void peak_options_store(struct buf *out)
{
    for (const struct option_row *row = peak_options; row->name; row++)
        if (*row->real > 0)
            buf_printf(out, "--%s=%.17g%c", row->name, *row->real, '\0');

    struct peak_table table;
    struct buf rows = {0};
    cli_check(peak_table_load(&table, peak_choice));
    vec_each (row, &table.rows) {
        buf_text(&rows, row->device);
        buf_add(&rows, (struct str){(const char *)&row->peaks, sizeof row->peaks});
    }

    buf_printf(out, "--peak-tables=%lx%c", crc32_z(0, (const Bytef *)rows.p, rows.n), '\0');

    buf_free(&rows);
    peak_table_free(&table);
}
