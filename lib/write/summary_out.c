/* The verdict or a comparison, for a terminal or as Markdown. In Markdown, other records make tables. */
#include "write/export.h"
#include "write/verdict_text.h"

static struct verdict_text *verdict_in(struct export *e)
{
    return export_state(e, sizeof(struct verdict_text));
}

static int take(struct export *e, struct record *r)
{
    verdict_text_add(verdict_in(e), r);
    return record_check(r);
}

static int finish(struct export *e)
{
    verdict_text_write_terminal(verdict_in(e), e->out);
    return verdict_text_is_there(verdict_in(e));
}

static int take_markdown(struct export *e, struct record *r)
{
    bool wants_table = e->type || e->fields;
    if (!wants_table && take(e, r))
        return -1;
    return verdict_text_is_there(verdict_in(e)) ? 0 : table_exporter.take(e, r);
}

static int finish_markdown(struct export *e)
{
    if (!verdict_text_is_there(verdict_in(e)))
        return export_markdown_tables(e);

    verdict_text_write_markdown(verdict_in(e), e->out);
    return 1;
}

const struct exporter summary_exporter = {
    .name = "summary", .take = take, .finish = finish, .needs = "verdict of trace-diagnose or trace-compare"};
const struct exporter markdown_exporter = {
    .name = "markdown", .take = take_markdown, .finish = finish_markdown, .needs = "records"};
