#include "read/unread.h"

#include <fnmatch.h>

#include "base/file.h"
#include "read/database.h"

#define USE_PYTORCH "record the job with torch.profiler"
#define TO_CHROME "convert it to Chrome's JSON with Perfetto's `traceconv json`"
#define UNPACK "unpack it, or pack it with gzip"

/* The first that fits wins. */
static const struct unread_format unread_formats[] = {
    {"nsys-rep", "a report of Nsight Systems", USE_PYTORCH, .start = "NVIDIA Tegra Profiler Report",
     .file_name = "*.nsys-rep"},
    {"nsight-sqlite", "an SQLite export of Nsight Systems", USE_PYTORCH, .table = "CUPTI_ACTIVITY_KIND_*"},
    {"ncu-rep", "a report of Nsight Compute", USE_PYTORCH, .file_name = "*.ncu-rep"},
    {"rpd", "a database of rocmProfileData", "convert it to Chrome's JSON with its rpd2tracing.py",
     .table = "rocpd_api", .file_name = "*.rpd"},
    {"rocpd", "a database of rocprofv3", USE_PYTORCH, .table = "rocpd_*"},
    {"rocprof-json", "JSON of rocprofv3", USE_PYTORCH, .start = "{\"rocprofiler-sdk-tool\""},
    {"rocprof-csv", "a table of rocprofv3", USE_PYTORCH,
     .header = "\"Correlation_Id\",\"Start_Timestamp\",\"End_Timestamp\""},
    {"rocprof-csv", "a table of rocprofv3", USE_PYTORCH, .header = "\"Kind\",\"Agent_Id\",\"Queue_Id\""},
    {"xplane", "an XPlane profile of TensorFlow, JAX or XLA",
     "export it as Chrome's JSON with XProf's trace viewer", .file_name = "*.xplane.pb"},
    {"perfetto", "a trace in Perfetto's binary format", TO_CHROME, .file_name = "*.pftrace"},
    {"perfetto", "a trace in Perfetto's binary format", TO_CHROME, .file_name = "*.perfetto-trace"},
    {"ascend-raw", "a raw recording of torch_npu",
     "parse its folder with torch_npu.profiler.profiler.analyse()", .file_name = "torch.op_range",
     .is_raw = true},
    {"zstd", "JSON packed with zstd", UNPACK, .file_name = "*.json.zst"},
    {"xz", "JSON packed with xz", UNPACK, .file_name = "*.json.xz"},
    {"bzip2", "JSON packed with bzip2", UNPACK, .file_name = "*.json.bz2"},
    {"zip", "JSON packed with zip", UNPACK, .file_name = "*.json.zip"},
};

static bool fits(const struct unread_format *format, const struct profile *p)
{
    struct str head = input_window(&p->in), rest = head, first_line = head;
    str_split(&rest, "\n", &first_line);

    if (format->start && str_starts(head, format->start))
        return true;
    if (format->table && database_has_like(p->db, format->table))
        return true;
    if (format->header && p->format == &rows_format && str_find(first_line, format->header))
        return true;

    /* The content counts for more than the name, but nearly any bytes can pass for a table. */
    bool is_known = p->format && p->format != &rows_format;
    return format->file_name && !is_known && fnmatch(format->file_name, path_base(p->path), 0) == 0;
}

const struct unread_format *unread_format_of(const struct profile *p)
{
    for (size_t i = 0; i < COUNT_OF(unread_formats); i++)
        if (fits(&unread_formats[i], p))
            return &unread_formats[i];
    return NULL;
}

bool unread_format_is_raw(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(unread_formats); i++)
        if (str_is(str_of(name), unread_formats[i].name))
            return unread_formats[i].is_raw;
    return false;
}
