#include "read/kineto/names.h"

#include "read/name_memo.h"

enum { FOR_OTHER = 1 << KIND_OTHER };

const struct name_rule kineto_roles[] = {
    {FOR_CALLS, NAME_HOLDS, "DataLoader", ROLE_DATA},
    {FOR_PYTHON, NAME_HOLDS, "DataLoader", ROLE_DATA},
    {FOR_PYTHON, NAME_HOLDS, "/dataloader.py(", ROLE_DATA},

    {FOR_CALLS | FOR_PYTHON, NAME_IS, "Python GC", ROLE_GC},
    {FOR_CALLS | FOR_PYTHON, NAME_IS, "gc", ROLE_GC},
    {FOR_CALLS | FOR_PYTHON, NAME_IS, "gc.collect", ROLE_GC},
    {FOR_PYTHON, NAME_IS, "<built-in function collect>", ROLE_GC},

    /* Work.wait is bound through pybind11, which hides its class. Python's own waits are of other types. */
    {FOR_PYTHON, NAME_STARTS, "<built-in method wait of pybind11", ROLE_WAIT},
    {FOR_PYTHON, NAME_STARTS, "<built-in method wait of PyCapsule", ROLE_WAIT},
    {FOR_PYTHON, NAME_STARTS, "<built-in method wait of torch._C.", ROLE_WAIT},
    {FOR_PYTHON, NAME_STARTS, "<built-in method wait_tensor of ", ROLE_WAIT},
    {FOR_PYTHON, NAME_STARTS, "<built-in method monitored_barrier of ", ROLE_WAIT},
    {FOR_OP, NAME_ENDS, "c10d_functional::wait_tensor", ROLE_WAIT},
    {FOR_OP, NAME_IS, "c10d::wait", ROLE_WAIT},
    {FOR_OP, NAME_IS, "c10d::monitored_barrier_", ROLE_WAIT},
    {FOR_CALLS | FOR_PYTHON, NAME_IS, "Work.wait", ROLE_WAIT},

    {FOR_PYTHON, NAME_STARTS, "<built-in method run_backward ", ROLE_BACKWARD},
    {FOR_PYTHON, NAME_ENDS, "_engine_run_backward", ROLE_BACKWARD},

    /* "Compiled" regions and compile-and-execute calls are the running of code. Of Python's frames only these
     * two count, since the compiler's wrappers hold a whole step. */
    {FOR_PYTHON, NAME_ENDS, "compile_inner", ROLE_COMPILE},
    {FOR_PYTHON, NAME_ENDS, "compile_fx", ROLE_COMPILE},
    {FOR_CALLS, NAME_HOLDS_ANY_CASE, "compiled", ROLE_WORK},
    {FOR_CALLS, NAME_HOLDS, "AndExecute", ROLE_WORK},
    {FOR_CALLS, NAME_HOLDS_ANY_CASE, "compile", ROLE_COMPILE},
    {FOR_CALLS, NAME_HOLDS, "ModuleLoad", ROLE_COMPILE},
    {FOR_CALLS, NAME_HOLDS, "Module Loading", ROLE_COMPILE},
    {FOR_CALLS, NAME_IS, "Lazy Function Loading", ROLE_COMPILE},
    {FOR_RUNTIME, NAME_HOLDS, "LibraryLoad", ROLE_COMPILE},
    {FOR_RUNTIME, NAME_HOLDS, "ModuleCreate", ROLE_COMPILE},
    {FOR_RUNTIME, NAME_HOLDS, "ProgramBuild", ROLE_COMPILE},

    {FOR_RUNTIME, NAME_HOLDS, "StreamWaitEvent", ROLE_STREAM_WAIT},
    {FOR_CONTROL, NAME_IS, "Stream Wait Event", ROLE_STREAM_WAIT},
    {FOR_CONTROL, NAME_ENDS, " Sync", ROLE_SYNC},
    {FOR_RUNTIME, NAME_HOLDS, "Synchronize", ROLE_SYNC},
    {FOR_RUNTIME, NAME_IS, "urEventWait", ROLE_SYNC},
    {FOR_RUNTIME, NAME_IS, "urQueueFinish", ROLE_SYNC},
    {FOR_RUNTIME, NAME_HOLDS, "USMMemcpy", ROLE_TRANSFER},
    {FOR_RUNTIME, NAME_HOLDS, "AppendMemoryCopy", ROLE_TRANSFER},
    /* A name with "Memcpy" blocks, unless it is asynchronous: meaning.c looks for that. */
    {FOR_RUNTIME, NAME_HOLDS, "Memcpy", ROLE_SYNC},

    {FOR_RUNTIME, NAME_HOLDS, "Malloc", ROLE_ALLOCATION},
    {FOR_RUNTIME, NAME_HOLDS, "Alloc", ROLE_ALLOCATION},
    {FOR_RUNTIME, NAME_HOLDS, "Free", ROLE_ALLOCATION},
    {FOR_RUNTIME, NAME_HOLDS, "HostRegister", ROLE_ALLOCATION},
    {FOR_RUNTIME, NAME_HOLDS, "HostUnregister", ROLE_ALLOCATION},
    {FOR_RUNTIME, NAME_ENDS, "MemCreate", ROLE_ALLOCATION},
    {FOR_RUNTIME, NAME_ENDS, "MemRelease", ROLE_ALLOCATION},
    {FOR_RUNTIME, NAME_ENDS, "MemMap", ROLE_ALLOCATION},
    {FOR_RUNTIME, NAME_ENDS, "MemUnmap", ROLE_ALLOCATION},
    {FOR_RUNTIME, NAME_ENDS, "MemSetAccess", ROLE_ALLOCATION},

    {FOR_RUNTIME, NAME_IS, "cuInit", ROLE_START_UP},
    {FOR_RUNTIME, NAME_IS, "hipInit", ROLE_START_UP},
    {FOR_RUNTIME, NAME_HOLDS, "CtxCreate", ROLE_START_UP},
    {FOR_RUNTIME, NAME_HOLDS, "PrimaryCtxRetain", ROLE_START_UP},
    {FOR_MARKS, NAME_IS, "Activity Buffer Request", ROLE_START_UP},
    {FOR_MARKS, NAME_IS, "Instrumentation", ROLE_START_UP},
    {FOR_MARKS, NAME_IS, "Buffer Flush", ROLE_START_UP},
    {FOR_OTHER, NAME_IS, "Resource", ROLE_START_UP},
    {FOR_OTHER, NAME_IS, "Command Buffer Full", ROLE_SYNC},
    {0},
};

const struct name_rule kineto_directions[] = {
    {FOR_COPY | FOR_RUNTIME, NAME_HOLDS, "HtoD", DIRECTION_TO_DEVICE},
    {FOR_COPY | FOR_RUNTIME, NAME_HOLDS, "DtoH", DIRECTION_TO_HOST},
    {FOR_COPY, NAME_HOLDS, "H2D", DIRECTION_TO_DEVICE},
    {FOR_COPY, NAME_HOLDS, "M2D", DIRECTION_TO_DEVICE},
    {FOR_COPY, NAME_HOLDS, "D2H", DIRECTION_TO_HOST},
    {FOR_COPY, NAME_HOLDS, "D2M", DIRECTION_TO_HOST},
    {FOR_COPY, NAME_HOLDS, "HostToDevice", DIRECTION_TO_DEVICE},
    {FOR_COPY, NAME_HOLDS, "DeviceToHost", DIRECTION_TO_HOST},
    {FOR_COPY, NAME_HOLDS, "", DIRECTION_OTHER},
    {FOR_RUNTIME, NAME_HOLDS, "Memcpy", DIRECTION_OTHER},
    {FOR_RUNTIME, NAME_HOLDS, "AppendMemoryCopy", DIRECTION_OTHER},
    {0},
};

/* For names in lower case with no underscores. A longer word stands before those that it holds. */
const struct name_rule kineto_operations[] = {
    {FOR_ALL, NAME_HOLDS, "allreduce", OPERATION_ALL_REDUCE},
    {FOR_ALL, NAME_HOLDS, "crossdevicereduce", OPERATION_ALL_REDUCE},
    {FOR_ALL, NAME_HOLDS, "quickreduce", OPERATION_ALL_REDUCE},
    {FOR_ALL, NAME_HOLDS, "allgather", OPERATION_ALL_GATHER},
    {FOR_ALL, NAME_HOLDS, "reducescatter", OPERATION_REDUCE_SCATTER},
    {FOR_ALL, NAME_HOLDS, "alltoall", OPERATION_ALL_TO_ALL},
    {FOR_ALL, NAME_HOLDS, "all2all", OPERATION_ALL_TO_ALL},
    {FOR_ALL, NAME_HOLDS, "barrier", OPERATION_BARRIER},
    {FOR_ALL, NAME_HOLDS, "broadcast", OPERATION_BROADCAST},
    {FOR_ALL, NAME_HOLDS, "sendrecv", OPERATION_SEND_RECEIVE},
    {FOR_ALL, NAME_HOLDS, "sendreceive", OPERATION_SEND_RECEIVE},
    {FOR_ALL, NAME_HOLDS, "send", OPERATION_SEND},
    {FOR_ALL, NAME_HOLDS, "recv", OPERATION_RECEIVE},
    {FOR_ALL, NAME_HOLDS, "receive", OPERATION_RECEIVE},
    {FOR_ALL, NAME_HOLDS, "reduce", OPERATION_REDUCE},
    {FOR_ALL, NAME_HOLDS, "gather", OPERATION_GATHER},
    {FOR_ALL, NAME_HOLDS, "scatter", OPERATION_SCATTER},
    {0},
};

/* A mangled name holds the same words, so most rules look anywhere in it. */
static const struct name_rule communication_kernels[] = {
    {FOR_ALL, NAME_STARTS, "nccl", true},
    {FOR_ALL, NAME_STARTS, "rccl", true},
    {FOR_ALL, NAME_STARTS, "msccl", true},
    {FOR_ALL, NAME_HOLDS, "ncclKernel", true},
    {FOR_ALL, NAME_HOLDS, "ncclDevKernel", true},
    {FOR_ALL, NAME_HOLDS, "ncclSym", true},
    {FOR_ALL, NAME_HOLDS, "rccl_main_kernel", true},
    {FOR_ALL, NAME_HOLDS, "rcclGenericKernel", true},
    {FOR_ALL, NAME_HOLDS, "mscclKernel", true},
    {FOR_ALL, NAME_HOLDS, "mscclpp", true},
    {FOR_ALL, NAME_HOLDS_ANY_CASE, "nvshmem", true},
    {FOR_ALL, NAME_HOLDS_ANY_CASE, "oneccl", true},
    {FOR_ALL, NAME_STARTS, "ccl::", true},
    /* DeepEP. */
    {FOR_ALL, NAME_HOLDS, "deep_ep::", true},
    {FOR_ALL, NAME_HOLDS, "7deep_ep", true},
    {FOR_ALL, NAME_HOLDS, "dpsk::ep::", true},
    {FOR_ALL, NAME_HOLDS, "4dpsk2ep", true},
    /* vLLM and AITER. */
    {FOR_ALL, NAME_HOLDS, "cross_device_reduce", true},
    {FOR_ALL, NAME_HOLDS, "quickreduce::", true},
    {FOR_ALL, NAME_HOLDS, "11quickreduce", true},
    /* PyTorch's symmetric memory. */
    {FOR_ALL, NAME_HOLDS, "symmetric_memory", true},
    {FOR_ALL, NAME_HOLDS, "SymmetricMemory", true},
    {FOR_ALL, NAME_HOLDS, "symm_mem", true},
    {FOR_ALL, NAME_HOLDS, "multimem_all_", true},
    {FOR_ALL, NAME_HOLDS, "multimem_one_shot_", true},
    {FOR_ALL, NAME_HOLDS, "one_shot_all_reduce", true},
    {FOR_ALL, NAME_HOLDS, "two_shot_all_reduce", true},
    /* Transformer Engine's Userbuffers: kuserbuffers_pushrecv, userbuffers_fp16_sum_inplace_gpu_rr_rs. */
    {FOR_ALL, NAME_HOLDS, "kuserbuffers_", true},
    {FOR_ALL, NAME_HOLDS, "userbuffers_fp16_sum_", true},
    {0},
};

static unsigned is_communication(struct str name)
{
    if (str_starts(name, "void "))
        name = str_after(name, strlen("void "));

    /* A mangled name starts with _Z or _ZN, and the length of its first word. */
    if (str_starts(name, "_Z")) {
        name = str_after(name, strlen(str_starts(name, "_ZN") ? "_ZN" : "_Z"));
        struct str word = name;
        while (word.n && is_digit(word.p[0]))
            word = str_after(word, 1);
        if (name_rule_apply(communication_kernels, KIND_COMPUTE, word))
            return true;
    }
    return name_rule_apply(communication_kernels, KIND_COMPUTE, name);
}

bool kernel_communicates(struct str name)
{
    static struct name_memo memo = {is_communication};
    return name_memo_ask(&memo, name);
}
