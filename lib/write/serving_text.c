#include "write/serving_text.h"

#include <math.h>

#include "record/units.h"

/* If the FLOPs and bytes of less of the kernel time are known, a share of the peak would mislead. */
#define MIN_MODELED_SHARE 0.5
/* With more tokens for each request, or an unknown number, a decode verifies drafts, and the profile does not
 * say how many pass. */
#define MAX_TOKENS_OF_PLAIN_DECODE 1.01

static struct str text_of(struct record *r, const char *field)
{
    return record_text(r, record_field(r, field));
}

static enum phase phase_of(struct record *r)
{
    for (enum phase phase = PHASE_NONE + 1; phase < PHASE_COUNT; phase++)
        if (str_is(text_of(r, "phase"), phase_names[phase]))
            return phase;
    return PHASE_NONE;
}

/* One step's batch is exact, and others have their range. */
static void add_batch(struct buf *cells, struct record *r)
{
    bool by_tokens = str_is(text_of(r, "batch_of"), "tokens");
    double min = record_real(r, "min_batch"), max = record_real(r, "max_batch");
    double mean = record_real(r, by_tokens ? "mean_tokens" : "mean_requests");
    if (mean == min || mean == max || record_real(r, "steps") == 1)
        min = max = mean;

    buf_char(cells, '\t');
    if (isnan(min) || isnan(max)) {
        buf_char(cells, '-');
        return;
    }
    if (min < max)
        buf_printf(cells, "%.0f-", min);
    buf_printf(cells, "%.0f %s%s", max, by_tokens ? "token" : "request", max == 1 ? "" : "s");
}

static void add_time(struct buf *cells, double time)
{
    buf_printf(cells, "\t%s", isnan(time) ? "-" : human_time(time).text);
}

static void add_number(struct buf *cells, double value, const char *unit)
{
    if (isnan(value))
        buf_text(cells, "\t-");
    else
        buf_printf(cells, "\t%.0f%s", value, unit);
}

static const char headings[] = "Phase\tBatch\tSteps\tMedian\tp99\tTokens/s\tIdle\tIn graphs\tOf all time";

static char *cells_of(struct record *r, enum phase phase)
{
    struct buf cells = {0};
    buf_text(&cells, phase ? phase_names[phase] : "unknown");
    add_batch(&cells, r);
    add_number(&cells, record_real(r, "steps"), "");
    add_time(&cells, record_real(r, "median"));
    add_time(&cells, record_real(r, "p99"));
    add_number(&cells, record_real(r, "tokens_per_second"), "");
    add_number(&cells, 100 * record_real(r, "idle_share"), "%");
    add_number(&cells, 100 * record_real(r, "graph_share"), "%");
    add_number(&cells, 100 * record_real(r, "share"), "%");

    char *text = str_copy(buf_str(&cells));
    buf_free(&cells);
    return text;
}

void serving_text_add(struct serving_text *text, struct record *r)
{
    if (!record_is(r, "serving"))
        return;

    /* fmax takes a figure that is not known as 0. */
    enum phase phase = phase_of(r);
    struct serving_line line = {.phase = phase,
                                .cells = cells_of(r, phase),
                                .steps = fmax(record_real(r, "steps"), 0),
                                .total = fmax(record_real(r, "total"), 0),
                                .requests = record_real(r, "mean_requests"),
                                .tokens = record_real(r, "mean_tokens"),
                                .hold_up = fmax(record_real(r, "hold_up"), 0),
                                .longest_hold_up = fmax(record_real(r, "longest_hold_up"), 0),
                                .of_peak = record_real(r, phase == PHASE_DECODE ? "mbu" : "mfu"),
                                .modeled_share = record_real(r, "modeled_share")};
    vec_push(&text->lines, line);
}

static bool is_shown(const struct serving_text *text, const struct serving_line *line, size_t max_rows)
{
    size_t longer = 0, longer_in_phase = 0;
    vec_each (other, &text->lines) {
        bool is_longer = other->total > line->total || (other->total == line->total && other < line);
        longer += is_longer;
        longer_in_phase += is_longer && other->phase == line->phase;
    }
    return longer < max_rows || !longer_in_phase;
}

static void describe_table(const struct serving_text *text, size_t max_rows, document *d)
{
    size_t shown = 0;
    document_add(d, BLOCK_CELLS, "", str_of(headings));
    vec_each (line, &text->lines) {
        if (is_shown(text, line, max_rows)) {
            document_add(d, BLOCK_CELLS, "", str_of(line->cells));
            shown++;
        }
    }

    if (shown < text->lines.n)
        document_printf(d, BLOCK_NOTE, "", "The serving records have %zu more batch sizes.",
                        text->lines.n - shown);
}

static void describe_token_time(const struct serving_text *text, document *d)
{
    double steps = 0, time = 0, hold_up = 0, longest = 0;
    bool speculates = false;
    vec_each (line, &text->lines) {
        hold_up += line->hold_up;
        longest = fmax(longest, line->longest_hold_up);
        if (line->phase == PHASE_DECODE) {
            steps += line->steps;
            time += line->total;
            speculates |= !(line->tokens <= MAX_TOKENS_OF_PLAIN_DECODE * line->requests);
        }
    }
    if (!(steps > 0))
        return;

    if (speculates)
        document_printf(d, BLOCK_NOTE, "", "Time per output token: at most %s, as a step may yield several.",
                        human_time(time / steps).text);
    else
        document_printf(d, BLOCK_NOTE, "", "Time per output token: %s, in a mean decode step.",
                        human_time(time / steps).text);

    if (hold_up > 0)
        document_printf(d, BLOCK_NOTE, "",
                        "Prefills hold up the decodes for %s in all, and for up to %s at a time.",
                        human_time(hold_up).text, human_time(longest).text);
}

/* Of the rows of the phase whose work is known well enough. */
static void describe_peak(const struct serving_text *text, enum phase phase, const char *peak, document *d)
{
    double time = 0, of_peak = 0, modeled = 0;
    vec_each (line, &text->lines) {
        if (line->phase == phase && line->of_peak > 0 && line->modeled_share >= MIN_MODELED_SHARE) {
            time += line->total;
            of_peak += line->of_peak * line->total;
            modeled += line->modeled_share * line->total;
        }
    }

    if (time > 0)
        document_printf(
            d, BLOCK_NOTE, "", "A %s step reaches %s of %s, with %.0f%% of its kernel time counted.",
            phase_names[phase], human_value(of_peak / time, UNIT_SHARE).text, peak, 100 * modeled / time);
}

void serving_text_describe(const struct serving_text *text, size_t max_rows, document *d)
{
    if (!text->lines.n)
        return;

    describe_table(text, max_rows, d);
    describe_token_time(text, d);

    size_t blocks = d->n;
    describe_peak(text, PHASE_DECODE, "the memory's bandwidth (MBU)", d);
    describe_peak(text, PHASE_PREFILL, "the peak FLOP/s (MFU)", d);
    describe_peak(text, PHASE_MIXED, "the peak FLOP/s (MFU)", d);
    if (d->n == blocks)
        document_printf(
            d, BLOCK_NOTE, "",
            "MBU and MFU: not known; they need the device's peaks, and the shapes of most kernels.");
    document_break(d);
}
