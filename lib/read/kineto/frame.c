#include "read/kineto/frame.h"

/* The standard library's modules that are written in Python, but for those whose names users often give to
 * their own scripts, such as test, profile and trace. */
static const char standard_modules[] =
    " _collections_abc _compat_pickle _compression _markupbase _py_abc _pydecimal _pyio _sitebuiltins "
    "_strptime _threading_local _weakrefset abc argparse ast asyncio base64 bdb bisect bz2 cProfile "
    "codecs codeop collections colorsys compileall concurrent configparser contextlib contextvars copy "
    "copyreg csv ctypes curses dataclasses datetime dbm decimal difflib dis distutils doctest email "
    "encodings enum filecmp fileinput fnmatch fractions ftplib functools genericpath getopt getpass "
    "gettext glob graphlib gzip hashlib heapq hmac html http imaplib importlib inspect io ipaddress json "
    "linecache locale logging lzma mailbox mimetypes modulefinder multiprocessing netrc ntpath numbers "
    "opcode operator optparse os pathlib pdb pickle pickletools pkgutil platform plistlib poplib "
    "posixpath pprint pstats pty py_compile pyclbr pydoc queue quopri random re reprlib rlcompleter runpy "
    "secrets selectors shelve shlex shutil signal site smtplib socket socketserver sqlite3 sre_compile "
    "sre_constants sre_parse ssl stat statistics string stringprep struct subprocess symtable sysconfig "
    "tabnanny tarfile tempfile textwrap threading timeit token tokenize tomllib traceback tracemalloc tty "
    "types typing unittest urllib uuid warnings weakref webbrowser wsgiref xml xmlrpc zipapp zipfile "
    "zipimport zoneinfo ";

#define MODULE_LABEL "nn.Module: "

bool frame_is_module(struct str frame)
{
    return str_starts(frame, MODULE_LABEL);
}

struct str frame_module(struct str frame)
{
    return frame_is_module(frame) ? str_after(frame, strlen(MODULE_LABEL)) : STR("");
}

bool frame_has_line(struct str frame)
{
    return !str_starts(frame, "<built-in") && !frame_is_module(frame);
}

static bool is_separator(char c)
{
    return c == '/' || c == '\\';
}

static bool has_folder(struct str path, const char *folder)
{
    const char *end = path.p + path.n;
    for (const char *at = path.p; (at = str_find(str_between(at, end), folder)); at++) {
        const char *after = at + strlen(folder);
        if ((at == path.p || is_separator(at[-1])) && after < end && is_separator(*after))
            return true;
    }
    return false;
}

/* PyTorch strips sys.path from its frames, which leaves "threading.py" or "multiprocessing/queues.py". */
static bool starts_with_standard_module(struct str frame)
{
    enum { LONGEST_MODULE = 32 };
    size_t n = 0;
    while (n < frame.n && !is_separator(frame.p[n]) && frame.p[n] != '.' && frame.p[n] != ' ')
        n++;
    if (!n || n > LONGEST_MODULE || n == frame.n)
        return false;
    if (!is_separator(frame.p[n]) && !str_starts(str_after(frame, n), ".py("))
        return false;

    char word[LONGEST_MODULE + 3] = " ";
    memcpy(mempcpy(word + 1, frame.p, n), " ", 2);
    return strstr(standard_modules, word) != NULL;
}

static bool is_standard(struct str frame)
{
    return str_starts(frame, "<frozen ") || str_find(frame, "/lib/python3") ||
           str_find(frame, "/lib64/python3") || starts_with_standard_module(frame);
}

bool frame_is_users(struct str frame)
{
    bool installed = has_folder(frame, "site-packages") || has_folder(frame, "dist-packages");
    bool pytorch = has_folder(frame, "torch") || str_starts(frame, "torch_npu/");
    return frame_has_line(frame) && !installed && !pytorch && !is_standard(frame);
}
