#include "read/kineto/frame.h"

#include "read/name_rule.h"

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

/* Well-known packages, but for those whose names users often give to their own folders, such as datasets.
 * Libraries that hold a job's model, such as transformers, timm, vllm and megatron, are not among them: a
 * line of the model says more than the script's call of it. */
static const char packages[] =
    " PIL accelerate aiohttp albumentations boto3 botocore clearml comet_ml cv2 dill einops filelock fsspec "
    "google grpc h5py httpcore httpx huggingface_hub imageio jinja2 joblib librosa lightning "
    "lightning_fabric "
    "lightning_utilities loguru lz4 matplotlib mlflow networkx numba numpy omegaconf pandas psutil pyarrow "
    "pydantic pynvml pytorch_lightning requests rich s3fs safetensors scipy sentencepiece skimage sklearn "
    "sympy tensorboard tensorboardX tiktoken tokenizers torch_npu torchmetrics tqdm triton urllib3 wandb "
    "webdataset yaml zstandard ";

/* The parts of other packages that hold no model, and functions that only pass a call on. */
static const struct name_rule plumbing[] = {
    {FOR_PYTHON, NAME_STARTS, "transformers/utils/", true},
    {FOR_PYTHON, NAME_STARTS, "datasets/arrow_dataset.py(", true},
    {FOR_PYTHON, NAME_STARTS, "datasets/iterable_dataset.py(", true},
    {FOR_PYTHON, NAME_STARTS, "datasets/formatting/", true},
    {FOR_PYTHON, NAME_STARTS, "compression/_common/", true},
    {FOR_PYTHON, NAME_STARTS, "compression/zstd/", true},
    {FOR_PYTHON, NAME_STARTS, "<__array_function__ internals>", true},
    {FOR_PYTHON, NAME_ENDS, ": __torch_function__", true},
    {FOR_PYTHON, NAME_ENDS, ": __torch_dispatch__", true},
    {FOR_PYTHON, NAME_ENDS, ": _call_impl", true},
    {FOR_PYTHON, NAME_ENDS, ": _wrapped_call_impl", true},
    {0},
};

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

/* PyTorch strips sys.path from its frames, which leaves "threading.py" or "numpy/lib/npyio.py". */
static bool starts_with_module(struct str frame)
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
    return strstr(standard_modules, word) || (is_separator(frame.p[n]) && strstr(packages, word));
}

static bool is_standard(struct str frame)
{
    return str_starts(frame, "<frozen ") || str_find(frame, "/lib/python3") ||
           str_find(frame, "/lib64/python3");
}

bool frame_is_users(struct str frame)
{
    bool installed = has_folder(frame, "site-packages") || has_folder(frame, "dist-packages") ||
                     has_folder(frame, "torch") || starts_with_module(frame);
    return frame_has_line(frame) && !installed && !is_standard(frame) &&
           !name_rule_apply(plumbing, KIND_PYTHON, frame);
}
