#include "read/database.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/message.h"

/* Places in the header of an SQLite file. */
enum {
    PAGE_SIZE_AT = 16,
    WRITE_VERSION_AT = 18,
    READ_VERSION_AT = 19,
    CHANGE_COUNT_AT = 24,
    PAGE_COUNT_AT = 28,
    PAGE_COUNT_VALID_AT = 92,
    HEADER_SIZE = 100,
};
enum { VERSION_JOURNAL = 1, VERSION_WAL = 2, LARGEST_PAGE = 65536 };

/* A writer that merely commits is done by then. */
enum { LOCK_WAIT_MS = 500 };
enum { COPY_STEP = 1 << 30 };

static const char *const log_suffixes[] = {"-wal", "-journal"};

static uint64_t big_endian(struct str bytes, size_t at, size_t size)
{
    uint64_t value = 0;
    for (size_t i = at; i < at + size; i++)
        value = value << 8 | (unsigned char)bytes.p[i];
    return value;
}

/* The size of the file as its header states it, or 0. */
static uint64_t stated_size(struct str header)
{
    if (header.n < HEADER_SIZE)
        return HEADER_SIZE;
    if (big_endian(header, CHANGE_COUNT_AT, 4) != big_endian(header, PAGE_COUNT_VALID_AT, 4))
        return 0;

    uint64_t page_size = big_endian(header, PAGE_SIZE_AT, 2);
    return big_endian(header, PAGE_COUNT_AT, 4) * (page_size == 1 ? LARGEST_PAGE : page_size);
}

/* Opening reads nothing, so only a query meets locks, logs and damage. */
static int try_query(sqlite3 *db)
{
    int status = sqlite3_exec(db, "select count(*) from sqlite_master", NULL, NULL, NULL);
    return status ? sqlite3_extended_errcode(db) : SQLITE_OK;
}

static int open_in_memory(struct input *in, sqlite3 **db)
{
    if (input_want(in, SIZE_MAX))
        return SQLITE_IOERR;

    /* A copy in memory has no write-ahead log. */
    unsigned char *bytes = (unsigned char *)in->at;
    sqlite3_int64 size = (sqlite3_int64)input_window(in).n;
    if (size >= HEADER_SIZE)
        bytes[WRITE_VERSION_AT] = bytes[READ_VERSION_AT] = VERSION_JOURNAL;

    int status = sqlite3_open(":memory:", db);
    if (!status)
        status = sqlite3_deserialize(*db, "main", bytes, size, size, SQLITE_DESERIALIZE_READONLY);
    return status ? status : try_query(*db);
}

/* `path` is absolute. `immutable` takes no locks and makes no files, but it sees no log either. */
static int open_read_only(const char *path, bool immutable, sqlite3 **db)
{
    struct buf uri = {0};

    buf_text(&uri, "file://");
    for (const unsigned char *c = (const unsigned char *)path; *c; c++)
        buf_printf(&uri, isalnum(*c) || *c == '/' ? "%c" : "%%%02x", *c);
    if (immutable)
        buf_text(&uri, "?immutable=1");

    sqlite3_close(*db);
    int status = sqlite3_open_v2(buf_str(&uri).p, db,
                                 SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);
    buf_free(&uri);
    if (status)
        return status;

    sqlite3_busy_timeout(*db, LOCK_WAIT_MS);
    return try_query(*db);
}

/* Copies `from` + `suffix` to `to` + `suffix`. Returns 0, or errno. */
static int copy_file(const char *from, const char *to, const char *suffix)
{
    char *source_path = xprintf("%s%s", from, suffix), *target_path = xprintf("%s%s", to, suffix);
    int source = open(source_path, O_RDONLY | O_CLOEXEC);
    int target = source < 0 ? -1 : open(target_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    ssize_t copied = target < 0 ? -1 : 1;
    while (copied > 0)
        copied = sendfile(target, source, NULL, COPY_STEP);
    int cause = copied < 0 ? errno : 0;

    if (target >= 0 && close(target) && !cause)
        cause = errno;
    if (source >= 0)
        close(source);
    xfree(source_path);
    xfree(target_path);
    return cause;
}

static void remove_copy(const char *copy, const char *suffix)
{
    char *path = xprintf("%s%s", copy, suffix);
    unlink(path);
    xfree(path);
}

/* Lets SQLite bring the copy up to date from its log. After that it needs no file beside it. */
static int recover_copy(const char *copy, sqlite3 **db)
{
    sqlite3_close(*db);
    int status = sqlite3_open_v2(copy, db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    if (!status)
        status =
            sqlite3_exec(*db, "pragma locking_mode = exclusive; pragma journal_mode = off", NULL, NULL, NULL);
    return status ? status : try_query(*db);
}

static bool has_changed(const char *path, const struct stat *before)
{
    struct stat now;
    return stat(path, &now) || now.st_size != before->st_size ||
           now.st_mtim.tv_sec != before->st_mtim.tv_sec || now.st_mtim.tv_nsec != before->st_mtim.tv_nsec;
}

/* Returns SQLite's status, or -1 with the cause in failure(). */
static int copy_and_recover(const char *path, const char *suffix, const char *folder, sqlite3 **db)
{
    char *copy = folder_join(folder, "copy");
    struct stat before = {0};

    stat(path, &before);
    int cause = copy_file(path, copy, "");
    if (!cause)
        cause = copy_file(path, copy, suffix);

    int status = SQLITE_BUSY;
    if (cause)
        status = fail("%s", strerror(cause));
    else if (!has_changed(path, &before))
        status = recover_copy(copy, db);

    remove_copy(copy, "");
    remove_copy(copy, suffix);
    xfree(copy);
    return status;
}

/* SQLite writes to a database, or beside it, to apply a log. So that is done to a copy, which has lost its
 * name before any signal can end the process. Returns as copy_and_recover does. */
static int open_with_log(const char *path, const char *suffix, sqlite3 **db)
{
    const char *scratch = file_scratch_folder(NULL);
    char *folder = folder_join(scratch, "tracepipe-XXXXXX");
    sigset_t all, before;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int status = mkdtemp(folder) ? copy_and_recover(path, suffix, folder, db) : fail("%s", strerror(errno));
    rmdir(folder);
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    if (status < 0)
        fail("its %s file can only be applied to a copy, which could not be made in %s (%s); set TMPDIR",
             suffix, scratch, failure());
    xfree(folder);
    return status;
}

static bool has_log(const char *real_path, const char *suffix)
{
    char *path = xprintf("%s%s", real_path, suffix);
    struct stat info;
    bool found = stat(path, &info) == 0 && info.st_size > 0;

    xfree(path);
    return found;
}

/* `path` has no symbolic links, since the logs lie beside the file itself. */
static int open_file(const char *path, bool uses_wal, sqlite3 **db)
{
    if (has_log(path, "-wal"))
        return open_with_log(path, "-wal", db);
    /* Even a reader would make a log for it. */
    if (uses_wal)
        return open_read_only(path, true, db);

    int status = open_read_only(path, false, db);
    if (status == SQLITE_OK || status == SQLITE_BUSY)
        return status;
    if (has_log(path, "-journal"))
        return open_with_log(path, "-journal", db);
    /* Some shared disks refuse locks. */
    return open_read_only(path, true, db);
}

int database_open(struct input *in, const char *path, sqlite3 **db)
{
    struct str header = input_window(in);
    uint64_t whole_size = stated_size(header);
    bool uses_wal = header.n >= HEADER_SIZE && header.p[READ_VERSION_AT] == VERSION_WAL;

    char *real_path = input_can_seek(in) && strcmp(path, "-") != 0 ? realpath(path, NULL) : NULL;
    int status = real_path ? open_file(real_path, uses_wal, db) : open_in_memory(in, db);
    uint64_t size = real_path ? in->size : input_window(in).n;

    /* SQLite takes the missing part of a last page for zeros. A log may hold what the file lacks. */
    bool is_logged = real_path && (has_log(real_path, "-wal") || has_log(real_path, "-journal"));
    bool is_cut = size < whole_size && (status != SQLITE_OK || !is_logged);
    xfree(real_path);

    if (status == SQLITE_OK && !is_cut)
        return 0;
    if (status < 0)
        return fail("%s: cannot read the database: %s", in->name, failure());
    if (status == SQLITE_BUSY)
        return fail(
            "%s: cannot read the database: it is locked by a program that writes to it; try again when "
            "that has ended",
            in->name);
    if (is_cut)
        return fail("%s: cannot read the database: it is cut short at byte %" PRIu64 " of %" PRIu64
                    "; copy it again",
                    in->name, size, whole_size);
    return fail("%s: cannot read the database: %s", in->name, sqlite3_errstr(status));
}

void database_find_logs(const char *path, path_list *logs)
{
    char *real_path = realpath(path, NULL);

    for (size_t i = 0; real_path && i < COUNT_OF(log_suffixes); i++)
        if (has_log(real_path, log_suffixes[i]))
            vec_push(logs, xprintf("%s%s", real_path, log_suffixes[i]));
    xfree(real_path);
}

bool database_has(sqlite3 *db, const char *table, const char *column)
{
    return db &&
           sqlite3_table_column_metadata(db, NULL, table, column, NULL, NULL, NULL, NULL, NULL) == SQLITE_OK;
}

bool database_has_like(sqlite3 *db, const char *pattern)
{
    static const char query[] = "select 1 from sqlite_master where type in ('table', 'view') and name glob ?";
    sqlite3_stmt *statement = NULL;

    bool found = db && sqlite3_prepare_v2(db, query, -1, &statement, NULL) == SQLITE_OK &&
                 sqlite3_bind_text(statement, 1, pattern, -1, SQLITE_STATIC) == SQLITE_OK &&
                 sqlite3_step(statement) == SQLITE_ROW;
    sqlite3_finalize(statement);
    return found;
}

void rows_query(struct rows *rows, sqlite3 *db, const char *path, const char *table, const char *sql)
{
    *rows = (struct rows){.path = path, .table = table};
    if (sqlite3_prepare_v2(db, sql, -1, &rows->statement, NULL))
        rows->status = fail("%s: cannot read the table %s: %s", path, table, sqlite3_errmsg(db));
}

void rows_open(struct rows *rows, sqlite3 *db, const char *path, const char *table, const char *columns)
{
    struct str rest = str_of(columns), column;
    struct buf sql = {0};

    *rows = (struct rows){.path = path, .table = table};
    if (!database_has(db, table, NULL))
        return;

    while (str_split(&rest, ",", &column)) {
        bool optional = column.p[0] == '?';
        char *name = str_copy(str_after(column, optional));

        buf_text(&sql, sql.n ? "," : "select ");
        if (database_has(db, table, name))
            buf_printf(&sql, "[%s]", name);
        else if (optional)
            buf_text(&sql, "null");
        else
            rows->status = fail("%s: the table %s has no column %s", path, table, name);
        xfree(name);
    }
    buf_printf(&sql, " from [%s]", table);

    if (!rows->status)
        rows_query(rows, db, path, table, buf_str(&sql).p);
    buf_free(&sql);
}

bool rows_next(struct rows *rows)
{
    int status = rows->statement && !rows->status ? sqlite3_step(rows->statement) : SQLITE_DONE;
    if (status == SQLITE_ROW)
        return true;

    if (status != SQLITE_DONE)
        rows->status =
            fail("%s: cannot read the table %s: %s", rows->path, rows->table, sqlite3_errstr(status));
    sqlite3_finalize(rows->statement);
    rows->statement = NULL;
    return false;
}

int64_t rows_int(const struct rows *rows, int column)
{
    /* One lookup serves both questions. The connection has no mutex that this would go round. */
    sqlite3_value *value = sqlite3_column_value(rows->statement, column);

    switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER:
        return sqlite3_value_int64(value);
    case SQLITE_NULL:
        return NONE;
    case SQLITE_FLOAT:
        return round_to_int(sqlite3_value_double(value));
    default:
        return parse_scaled(rows_text(rows, column), 0);
    }
}

struct str rows_text(const struct rows *rows, int column)
{
    const char *text = (const char *)sqlite3_column_text(rows->statement, column);
    return text ? (struct str){text, (size_t)sqlite3_column_bytes(rows->statement, column)} : STR("");
}

struct str rows_bytes(const struct rows *rows, int column)
{
    const char *bytes = sqlite3_column_blob(rows->statement, column);
    return bytes ? (struct str){bytes, (size_t)sqlite3_column_bytes(rows->statement, column)} : STR("");
}

struct json_value database_json(struct str text, struct buf *scratch)
{
    scratch->n = 0;
    buf_add(scratch, text);
    pad_for_parsing(scratch);

    struct json json = {.end = scratch->p + scratch->n, .lenient = true};
    struct json_value value;
    if (!json_value(&json, json_space(&json, scratch->p), &value, 0))
        return (struct json_value){0};
    return value;
}
