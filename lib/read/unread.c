#include "read/unread.h"

#include <fnmatch.h>
#include <unistd.h>

#include "base/file.h"
#include "read/database.h"

#define NSYS_EXPORT "export it with `nsys export --type sqlite REPORT`, and read that file"
#define TO_CHROME \
    "convert it to Chrome's JSON with Perfetto's `traceconv json`, or have rocprofv3 write --output-format " \
    "rocpd"
#define UNPACK "unpack it, or pack it with gzip"

/* The first that fits wins. */
static const struct unread_format unread_formats[] = {
    {"nsys-rep", "a report of Nsight Systems", NSYS_EXPORT, .start = "NVIDIA Tegra Profiler Report",
     .file_name = "*.nsys-rep", .export_suffix = ".sqlite"},
    {"nsys-rep", "a report of Nsight Systems", NSYS_EXPORT, .file_name = "*.qdrep",
     .export_suffix = ".sqlite"},
    {"qdstrm", "a recording of Nsight Systems that was not finished",
     "make a report of it with QdstrmImporter, and export that with `nsys export --type sqlite`",
     .file_name = "*.qdstrm"},
    {"ncu-rep", "a report of Nsight Compute", "record the job with torch.profiler or nsys",
     .file_name = "*.ncu-rep"},
    {"nsys-csv", "a table of `nsys stats`", NSYS_EXPORT, .file_name = "*_gpu_trace.csv", .is_table = true},
    {"nvprof", "a recording of nvprof", "record the job with torch.profiler or nsys", .file_name = "*.nvvp"},
    {"otf2", "a trace in OTF2", "have rocprofv3 write --output-format rocpd", .file_name = "*.otf2"},
    {"rpd", "a database of rocmProfileData", "convert it to Chrome's JSON with its rpd2tracing.py",
     .table = "rocpd_api", .file_name = "*.rpd"},
    {"xplane", "an XPlane profile of TensorFlow, JAX or XLA",
     "export it as Chrome's JSON with XProf's trace viewer", .file_name = "*.xplane.pb"},
    {"perfetto", "a trace in Perfetto's binary format", TO_CHROME, .file_name = "*.pftrace"},
    {"perfetto", "a trace in Perfetto's binary format", TO_CHROME, .file_name = "*.perfetto-trace"},
    {"ascend-raw", "a raw recording of torch_npu",
     "parse its folder with torch_npu.profiler.profiler.analyse()", .file_name = "torch.op_range",
     .is_raw = true},
    {"zstd", "JSON packed with zstd", UNPACK, .file_name = "*.json.zst"},
    {"zstd", "a database packed with zstd", UNPACK, .file_name = "*.sqlite.zst"},
    {"xz", "a database packed with xz", UNPACK, .file_name = "*.sqlite.xz"},
    {"xz", "JSON packed with xz", UNPACK, .file_name = "*.json.xz"},
    {"bzip2", "JSON packed with bzip2", UNPACK, .file_name = "*.json.bz2"},
    {"zip", "JSON packed with zip", UNPACK, .file_name = "*.json.zip"},
};

static bool fits(const struct unread_format *format, const struct profile *p)
{
    if (format->start && str_starts(input_window(&p->in), format->start))
        return true;
    if (format->table && database_has_like(p->db, format->table))
        return true;

    if (format->is_table && p->is_named)
        return false;

    /* The content counts for more than the name, but nearly any bytes can pass for a table. */
    bool is_known = p->format && p->format != &rows_format;
    return format->file_name && !is_known && fnmatch(format->file_name, path_base(p->path), 0) == 0;
}

static bool is_exported(const struct unread_format *format, const char *path)
{
    const char *dot = strrchr(path_base(path), '.');
    if (!format->export_suffix || !dot)
        return false;

    char *export = xprintf("%.*s%s", (int)(dot - path), path, format->export_suffix);
    bool found = strcmp(export, path) != 0 && access(export, F_OK) == 0;
    xfree(export);
    return found;
}

const struct unread_format *unread_format_of(const struct profile *p)
{
    for (size_t i = 0; i < COUNT_OF(unread_formats); i++) {
        const struct unread_format *format = &unread_formats[i];
        if (fits(format, p))
            return !p->is_named && is_exported(format, p->path) ? NULL : format;
    }
    return NULL;
}

bool unread_format_is_raw(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(unread_formats); i++)
        if (str_is(str_of(name), unread_formats[i].name))
            return unread_formats[i].is_raw;
    return false;
}
