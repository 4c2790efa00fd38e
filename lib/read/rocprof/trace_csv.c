/* rocprofv3's CSV files. Those of one process share the start of their names, as in 908_kernel_trace.csv and
 * 908_hip_api_trace.csv. The first of them in `traces` stands for the process, and brings in the others. */
#include <dirent.h>
#include <unistd.h>

#include "base/file.h"
#include "base/message.h"
#include "read/rocprof/records.h"
#include "read/tables/table.h"

#define AGENTS "agent_info"

/* `rocpd convert` puts all calls and ranges into the last. */
static const char *const traces[] = {"kernel_trace",   "memory_copy_trace", "hip_api_trace", "hsa_api_trace",
                                     "rccl_api_trace", "marker_api_trace",  "regions_trace"};

enum {
    START,
    END,
    CORRELATION,
    KERNEL_NAME,
    DIRECTION,
    FUNCTION,
    DOMAIN,
    GUID,
    PID,
    THREAD,
    AGENT,
    SOURCE_AGENT,
    QUEUE,
    STREAM,
    SIZE,
    COLUMN_COUNT
};

static const char *const headings[COLUMN_COUNT] = {
    [START] = "starttimestamp",
    [END] = "endtimestamp",
    [CORRELATION] = "correlationid",
    [KERNEL_NAME] = "kernelname",
    [DIRECTION] = "direction",
    [FUNCTION] = "function",
    [DOMAIN] = "domain",
    [GUID] = "guid", /* in tables that were converted from databases, which may hold several processes */
    [PID] = "processid|pid",
    [THREAD] = "threadid|tid",
    [AGENT] = "agentid|destinationagentid",
    [SOURCE_AGENT] = "sourceagentid",
    [QUEUE] = "queueid",
    [STREAM] = "streamid",
    [SIZE] = "bytes|size",
};

struct reader {
    const struct reading *run; /* NULL for a survey */
    struct gpu_recording recording;
    MAP(struct rocprof_process) processes; /* by GUID */
    bool is_cut;
};

/* The names of the files. */

/* The file of this table that has this start, packed or not; or NULL. The caller frees it. */
static char *find_table(struct str prefix, const char *table)
{
    static const char *const extensions[] = {".csv", ".csv.gz"};

    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        char *path = xprintf("%.*s%s%s", STR_ARG(prefix), table, extensions[i]);
        if (access(path, F_OK) == 0)
            return path;
        xfree(path);
    }
    return NULL;
}

static struct str without_extensions(const char *path)
{
    struct str stem = str_of(path);
    if (str_ends(stem, ".gz"))
        stem.n -= strlen(".gz");
    if (str_ends(stem, ".csv"))
        stem.n -= strlen(".csv");
    return stem;
}

/* Its index in `traces`, or their count. `prefix` gets the path before that word. */
static size_t trace_named(const char *path, struct str *prefix)
{
    struct str stem = without_extensions(path);
    size_t index = 0;

    while (index < COUNT_OF(traces) && !str_ends(stem, traces[index]))
        index++;
    if (index < COUNT_OF(traces))
        *prefix = (struct str){stem.p, stem.n - strlen(traces[index])};
    return index;
}

static bool has_trace_before(struct str prefix, size_t index)
{
    for (size_t i = 0; i < index; i++) {
        char *path = find_table(prefix, traces[i]);
        bool found = path != NULL;
        xfree(path);
        if (found)
            return true;
    }
    return false;
}

/* Whether it is one of the sums and lists that rocprofv3 writes beside the traces of a process. */
static bool lies_beside_traces(const char *path)
{
    struct str stem = without_extensions(path);
    if (!str_ends(stem, "_stats") && !str_ends(stem, "_trace") && !str_ends(stem, "counter_collection"))
        return false;

    const char *base = path_base(path);
    for (const char *at = base; *at; at++)
        if ((at == base || at[-1] == '_') && has_trace_before(str_between(path, at), COUNT_OF(traces)))
            return true;
    return false;
}

/* Says which traces of the process are not read, such as that of another library's calls. */
static void warn_of_other_traces(const char *path)
{
    struct str prefix, unused;
    if (trace_named(path, &prefix) == COUNT_OF(traces))
        return;

    struct str start = str_between(path_base(path), prefix.p + prefix.n);
    char *folder = xprintf("%.*s", (int)(start.p - path), path);
    DIR *listing = opendir(*folder ? folder : ".");

    for (const struct dirent *item; listing && (item = readdir(listing));)
        if (!strncmp(item->d_name, start.p, start.n) &&
            str_ends(without_extensions(item->d_name), "_trace") &&
            trace_named(item->d_name, &unused) == COUNT_OF(traces))
            warning(1, "%s%s: skipped a trace of a kind that is not read; name it on its own to read it",
                    folder, item->d_name);

    if (listing)
        closedir(listing);
    xfree(folder);
}

/* The rows. */

static int64_t number_in(struct table *table, int column)
{
    return parse_scaled(table_optional_number(table, column), 0);
}

static struct rocprof_process *process_of(struct reader *reader, struct str guid)
{
    struct rocprof_process *process = map_at(&reader->processes, guid);
    if (!process->process)
        process->process = gpu_process(&reader->recording, guid);
    return process;
}

/* An agent is "2", "Agent 2", or with --agent-index type-relative "GPU 0". That one is given the number of
 * its device, and taken out of the way of the others. */
static int64_t agent_in(struct rocprof_process *process, struct table *table, int column)
{
    struct str cell = table_cell(table, column);
    if (str_starts(cell, "Agent "))
        return parse_int(str_after(cell, strlen("Agent ")));
    if (str_starts(cell, "CPU "))
        return NONE;
    if (!str_starts(cell, "GPU "))
        return number_in(table, column);

    int64_t device = parse_int(str_after(cell, strlen("GPU ")));
    *map_at(&process->devices, KEY(~device)) = device;
    return ~device;
}

static int take_time(struct table *table, int column, int64_t *time)
{
    struct str number = table_number(table, column);
    *time = parse_scaled(number, 0);

    /* 8.81933E+15 is what a spreadsheet leaves of a time. */
    if (table_cell(table, column).n && (*time == NONE || str_find_nocase(number, "e")))
        return table_refuse(table, column, "nanoseconds, with all their digits");
    return 0;
}

static int add_row(struct reader *reader, struct table *table, const int *columns)
{
    if (!table_cell(table, columns[KERNEL_NAME]).n && !table_cell(table, columns[DIRECTION]).n &&
        !table_cell(table, columns[FUNCTION]).n) {
        warning(reader->run != NULL, "%s: skipped a row that names nothing, such as a sum", table->in->name);
        return 0;
    }

    struct rocprof_process *process = process_of(reader, table_cell(table, columns[GUID]));
    struct rocprof_record record = {.correlation = number_in(table, columns[CORRELATION]),
                                    .thread = number_in(table, columns[THREAD]),
                                    .agent = agent_in(process, table, columns[AGENT]),
                                    .source_agent = agent_in(process, table, columns[SOURCE_AGENT]),
                                    .queue = number_in(table, columns[QUEUE]),
                                    .stream = number_in(table, columns[STREAM]),
                                    .size = number_in(table, columns[SIZE])};
    if (take_time(table, columns[START], &record.start) || take_time(table, columns[END], &record.end))
        return -1;
    if (process->process->pid == NONE)
        process->process->pid = number_in(table, columns[PID]);

    if (reader->run && str_starts(table_cell(table, columns[FUNCTION]), "roctxThreadRange"))
        warning(1,
                "%s: a ROCTx range lacks its text, so it marks no step or operator; give the database that "
                "this table was converted from",
                table->in->name);

    if (columns[KERNEL_NAME] != NO_COLUMN)
        rocprof_add_kernel(process, &record,
                           rocprof_kernel_name(process, table_cell(table, columns[KERNEL_NAME])));
    else if (columns[DIRECTION] != NO_COLUMN)
        rocprof_add_copy(process, &record, table_cell(table, columns[DIRECTION]));
    else
        rocprof_add_region(process, &record, table_cell(table, columns[DOMAIN]),
                           table_cell(table, columns[FUNCTION]));
    return 0;
}

static int add_agent(struct reader *reader, struct table *table)
{
    if (!str_is(table_cell(table, table_column(table, "agenttype")), "GPU"))
        return 0;

    struct rocprof_process *process =
        process_of(reader, table_cell(table, table_column(table, headings[GUID])));
    int64_t agent = number_in(table, table_column(table, "logicalnodeid"));
    rocprof_add_gpu(process, agent, (int64_t)process->devices.n,
                    table_cell(table, table_column(table, "productname")));
    return 0;
}

/* The files. */

static bool has_columns(const struct input *in, const char *first, const char *second)
{
    return table_detect(in, (const char *const[]){first, second, headings[START], headings[END], NULL});
}

static bool is_trace(const struct input *in)
{
    /* The table of counters repeats each kernel for each counter. */
    if (has_columns(in, headings[KERNEL_NAME], headings[AGENT]))
        return !has_columns(in, headings[KERNEL_NAME], "countername");
    return has_columns(in, headings[DOMAIN], headings[FUNCTION]) ||
           has_columns(in, headings[DIRECTION], headings[SOURCE_AGENT]);
}

static bool lists_agents(const struct input *in)
{
    return table_detect(in, (const char *const[]){"logicalnodeid", "agenttype", NULL});
}

static int read_table(struct reader *reader, struct profile *file)
{
    if (profile_open(file))
        return -1;

    bool is_agents = lists_agents(&file->in);
    if (!is_agents && !is_trace(&file->in))
        return fail(
            "%s: it is empty, or lacks the columns of a table of rocprofv3; copy it again or move it away",
            file->path);

    struct table table;
    int columns[COLUMN_COUNT], status = table_open(&table, &file->in);
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        columns[i] = table_column(&table, headings[i]);
    table_allow_lone_quotes(&table, table_column(&table, "kernelname|function"));

    while (!status && (status = table_next(&table)) > 0) {
        status = is_agents ? add_agent(reader, &table) : add_row(reader, &table, columns);
        /* One kernel tells a survey all that it asks, unless the table may hold several processes. */
        if (!reader->run && columns[GUID] == NO_COLUMN && gpu_has_kernels(&reader->recording))
            break;
    }

    table_close(&table);
    reader->is_cut |= status || input_was_cut(&file->in);
    return reader->run ? report_table_end(reader->run, file, status) : status;
}

/* Reads the list of agents among the side files, or all the others. */
static int read_side_files(struct reader *reader, const struct profile *p, bool agents)
{
    int status = 0;

    vec_each (path, &p->side_files) {
        struct str prefix;
        bool is_wanted = str_ends(without_extensions(*path), AGENTS);
        if (!agents)
            is_wanted = trace_named(*path, &prefix) < COUNT_OF(traces);
        if (status || !is_wanted)
            continue;

        struct profile side = profile_new(*path);
        status = read_table(reader, &side);
        profile_free(&side);
    }
    return status;
}

static void end_processes(struct reader *reader)
{
    vec_each (process, &reader->processes)
        rocprof_end_process(process);
    map_free(&reader->processes);
}

static int read_traces(struct reading *run, struct profile *p)
{
    struct reader reader = {.run = run, .recording = gpu_recording_new(run)};

    int status = read_side_files(&reader, p, true);
    if (!status)
        status = read_table(&reader, p);
    if (!status)
        status = read_side_files(&reader, p, false);
    end_processes(&reader);
    warn_of_other_traces(p->path);

    gpu_put(run, p, &reader.recording, (struct source){.truncated = reader.is_cut || status});
    gpu_recording_free(&reader.recording);
    return status;
}

static void survey(struct profile *p, enum survey_depth depth, struct survey *s)
{
    if (depth == SURVEY_HEAD) {
        s->wants_whole = has_columns(&p->in, headings[GUID], headings[GUID]);
        return;
    }

    struct reader reader = {.recording = gpu_recording_new(NULL)};
    int status = read_table(&reader, p);
    end_processes(&reader);

    if (!status)
        gpu_survey(&reader.recording, s);
    gpu_recording_free(&reader.recording);
}

static void add_side_table(struct profile *p, struct str prefix, const char *table)
{
    char *path = find_table(prefix, table);
    profile_add_side_file(p, path);
    xfree(path);
}

static int detect_first(struct profile *p, bool named)
{
    (void)named;
    if (p->db || !is_trace(&p->in))
        return 0;

    struct str prefix;
    size_t index = trace_named(p->path, &prefix);
    if (index == COUNT_OF(traces))
        return lies_beside_traces(p->path) ? 0 : RICH_ROCPROF_CSV;
    if (has_trace_before(prefix, index))
        return 0;

    add_side_table(p, prefix, AGENTS);
    while (++index < COUNT_OF(traces))
        add_side_table(p, prefix, traces[index]);
    return RICH_ROCPROF_CSV;
}

const struct format rocprof_csv_format = {.name = "rocprof-csv",
                                          .content = HOLDS_TIMELINE,
                                          .detect = detect_first,
                                          .survey = survey,
                                          .read = read_traces};

static int detect_further(struct profile *p, bool named)
{
    if (p->db || !rows_format.detect(p, named))
        return 0;
    return lists_agents(&p->in) || lies_beside_traces(p->path);
}

static int read_further(struct reading *run, struct profile *p)
{
    p->format = is_trace(&p->in) ? &rocprof_csv_format : &rows_format;
    return p->format->read(run, p);
}

/* The other tables of a process. As with derived results, they are read only where its first is not. */
const struct format rocprof_further_format = {
    .name = "rocprof-table", .content = HOLDS_RESULTS, .detect = detect_further, .read = read_further};
