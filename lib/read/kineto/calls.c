#include "read/calls.h"

#include "read/name_memo.h"
#include "read/name_rule.h"

/* For a library's frame, from its package on, and for built-in calls. */
static const struct name_rule library_works[] = {
    {FOR_PYTHON, NAME_STARTS, "logging/", FRAME_LOGGING},
    {FOR_PYTHON, NAME_STARTS, "loguru/", FRAME_LOGGING},
    {FOR_PYTHON, NAME_STARTS, "tqdm/", FRAME_LOGGING},
    {FOR_PYTHON, NAME_STARTS, "wandb/", FRAME_LOGGING},
    {FOR_PYTHON, NAME_STARTS, "mlflow/", FRAME_LOGGING},
    {FOR_PYTHON, NAME_STARTS, "tensorboard", FRAME_LOGGING},
    {FOR_PYTHON, NAME_STARTS, "torch/utils/tensorboard/", FRAME_LOGGING},
    {FOR_PYTHON, NAME_IS, "<built-in function print>", FRAME_LOGGING},

    {FOR_PYTHON, NAME_STARTS, "subprocess.py(", FRAME_SUBPROCESS},
    {FOR_PYTHON, NAME_IS, "<built-in function system>", FRAME_SUBPROCESS},
    {FOR_PYTHON, NAME_IS, "<built-in function waitpid>", FRAME_SUBPROCESS},

    {FOR_PYTHON, NAME_STARTS, "socket.py(", FRAME_NETWORK},
    {FOR_PYTHON, NAME_STARTS, "ssl.py(", FRAME_NETWORK},
    {FOR_PYTHON, NAME_STARTS, "http/", FRAME_NETWORK},
    {FOR_PYTHON, NAME_STARTS, "httpx/", FRAME_NETWORK},
    {FOR_PYTHON, NAME_STARTS, "urllib/request.py(", FRAME_NETWORK},
    {FOR_PYTHON, NAME_STARTS, "urllib3/", FRAME_NETWORK},
    {FOR_PYTHON, NAME_STARTS, "requests/", FRAME_NETWORK},
    {FOR_PYTHON, NAME_STARTS, "botocore/", FRAME_NETWORK},
    {FOR_PYTHON, NAME_HOLDS, " of socket object", FRAME_NETWORK},

    {FOR_PYTHON, NAME_STARTS, "gzip.py(", FRAME_COMPRESSION},
    {FOR_PYTHON, NAME_STARTS, "bz2.py(", FRAME_COMPRESSION},
    {FOR_PYTHON, NAME_STARTS, "lzma.py(", FRAME_COMPRESSION},
    {FOR_PYTHON, NAME_STARTS, "compression/", FRAME_COMPRESSION},
    {FOR_PYTHON, NAME_STARTS, "zstandard/", FRAME_COMPRESSION},
    {FOR_PYTHON, NAME_STARTS, "lz4/", FRAME_COMPRESSION},
    {FOR_PYTHON, NAME_IS, "<built-in function compress>", FRAME_COMPRESSION},
    {FOR_PYTHON, NAME_IS, "<built-in function decompress>", FRAME_COMPRESSION},
    {FOR_PYTHON, NAME_HOLDS, " of zlib.", FRAME_COMPRESSION},
    {FOR_PYTHON, NAME_HOLDS, "ompressor object", FRAME_COMPRESSION},

    {FOR_PYTHON, NAME_STARTS, "torch/serialization.py(", FRAME_FILES},
    {FOR_PYTHON, NAME_STARTS, "torch/distributed/checkpoint/", FRAME_FILES},
    {FOR_PYTHON, NAME_STARTS, "safetensors/", FRAME_FILES},
    {FOR_PYTHON, NAME_STARTS, "numpy/lib/npyio.py(", FRAME_FILES},
    {FOR_PYTHON, NAME_STARTS, "numpy/lib/_npyio_impl.py(", FRAME_FILES},
    {FOR_PYTHON, NAME_STARTS, "h5py/", FRAME_FILES},
    {FOR_PYTHON, NAME_STARTS, "shutil.py(", FRAME_FILES},
    {FOR_PYTHON, NAME_STARTS, "tarfile.py(", FRAME_FILES},
    {FOR_PYTHON, NAME_STARTS, "zipfile", FRAME_FILES},
    {FOR_PYTHON, NAME_IS, "<built-in function open>", FRAME_FILES},
    {FOR_PYTHON, NAME_IS, "<built-in function fsync>", FRAME_FILES},
    {FOR_PYTHON, NAME_HOLDS, " of _io.Buffered", FRAME_FILES},
    {FOR_PYTHON, NAME_HOLDS, " of _io.FileIO", FRAME_FILES},
    {FOR_PYTHON, NAME_HOLDS, " of _io.TextIOWrapper", FRAME_FILES},

    {FOR_PYTHON, NAME_IS, "<built-in function sleep>", FRAME_SLEEP},

    {FOR_PYTHON, NAME_STARTS, "nn.Module: ", FRAME_OPERATORS},
    {FOR_PYTHON, NAME_STARTS, "torch/", FRAME_OPERATORS},
    {FOR_PYTHON, NAME_STARTS, "torch_npu/", FRAME_OPERATORS},
    {FOR_OP | FOR_RUNTIME, NAME_HOLDS, "", FRAME_OPERATORS},
    {0},
};

static const struct name_rule users_signs[] = {
    {FOR_PYTHON, NAME_ENDS, "<module>", SIGN_NONE},
    {FOR_PYTHON, NAME_ENDS, ">", SIGN_ANONYMOUS},
    {FOR_PYTHON, NAME_STARTS, "eval", SIGN_EVALUATES},
    {FOR_PYTHON, NAME_HOLDS, "_eval", SIGN_EVALUATES},
    {FOR_PYTHON, NAME_STARTS, "validat", SIGN_EVALUATES},
    {FOR_PYTHON, NAME_HOLDS, "_validat", SIGN_EVALUATES},
    {FOR_PYTHON, NAME_HOLDS, "hook", SIGN_NONE},
    {FOR_PYTHON, NAME_HOLDS, "forward", SIGN_FORWARD},
    {0},
};

/* A library's frame is told by its file and its function, since the line between them changes. */
static const struct {
    const char *start, *end;
    enum call_sign sign;
} library_signs[] = {
    {"threading.py(", ": _bootstrap", SIGN_THREAD},
    {"nn.Module: ", "", SIGN_FORWARD},
    {"", ": forward", SIGN_FORWARD},
    {"torch/autograd/__init__.py(", ": backward", SIGN_BACKWARD},
    {"<built-in method run_backward ", "", SIGN_BACKWARD},
    {"torch/nn/modules/module.py(", ": inner", SIGN_RUNS_HOOKS},
    {"torch/utils/hooks.py(", "", SIGN_RUNS_HOOKS},
    {"autograd::engine::evaluate_function", "", SIGN_RUNS_HOOKS},
    {"torch/nn/modules/module.py(", ": eval", SIGN_EVALUATES},
    {"torch/autograd/grad_mode.py(", ": __enter__", SIGN_EVALUATES},
    {"torch/utils/_contextlib.py(", ": decorate_context", SIGN_EVALUATES},
};

static const struct name_rule sync_marks[] = {
    {FOR_CALLS, NAME_IS, "DistributedDataParallel.forward", SYNC_FORWARD},
    {FOR_OP, NAME_IS, "autograd::engine::evaluate_function: torch::autograd::AccumulateGrad",
     SYNC_ACCUMULATE},
    {FOR_OP, NAME_STARTS, "c10d::allreduce_", SYNC_ALL_REDUCE},
    {FOR_CALLS, NAME_STARTS, "Optimizer.step", SYNC_OPTIMIZER},
    {0},
};

/* The text after `mark`, or all of it. */
static struct str text_after(struct str text, const char *mark)
{
    const char *at = str_find(text, mark);
    return at ? str_between(at + strlen(mark), text.p + text.n) : text;
}

/* Not all profiles strip sys.path from their frames. */
static struct str from_package_on(struct str frame)
{
    if (str_find(frame, "-packages/"))
        return text_after(frame, "-packages/");
    if (str_find(frame, "/python3"))
        return text_after(text_after(frame, "/python3"), "/");
    return frame;
}

static uint8_t library_sign(struct str name)
{
    for (size_t i = 0; i < COUNT_OF(library_signs); i++)
        if (str_starts(name, library_signs[i].start) && str_ends(name, library_signs[i].end))
            return (uint8_t)library_signs[i].sign;
    return SIGN_NONE;
}

static struct call_meaning find_meaning(struct str name, enum kind kind, enum author author)
{
    struct call_meaning meaning = {.is_known = true, .sync_mark = name_rule_apply(sync_marks, kind, name)};
    if (author == AUTHOR_USER) {
        meaning.sign = name_rule_apply(users_signs, kind, text_after(name, "): "));
        return meaning;
    }

    name = from_package_on(name);
    meaning.work = name_rule_apply(library_works, kind, name);
    meaning.sign = library_sign(name);
    return meaning;
}

union memo_meaning {
    struct call_meaning meaning;
    uint64_t bits;
};
_Static_assert(sizeof(struct call_meaning) <= sizeof(uint64_t), "a memo holds it whole");

static uint64_t find_bits(struct str name, unsigned use)
{
    union memo_meaning found = {.bits = 0};
    found.meaning = find_meaning(name, use % KIND_COUNT, use / KIND_COUNT);
    return found.bits;
}

struct call_meaning call_named(struct str name, enum kind kind, enum author author)
{
    static struct name_memo memo = {.work_out_for = find_bits};
    return (union memo_meaning){.bits = name_memo_ask_for(&memo, name, author * KIND_COUNT + kind)}.meaning;
}
