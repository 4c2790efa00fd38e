#include "synth/names.h"

#include <stdio.h>

/* An operator's name holds three digits that stand for its group. */
enum { GROUP_TAGS = 1000 };

static const char *kineto_device_name(const struct act *act)
{
    if (act->type == ACT_COPY)
        return "Memcpy HtoD (Pageable -> Device)";
    if (act->type == ACT_ALL_REDUCE)
        return "ncclDevKernel_AllReduce_Sum_bf16_RING_LL";
    return act_communicates(act) ? "ncclDevKernel_SendRecv" : "";
}

struct synth_name synth_device_name(enum synth_format format, const struct act *act)
{
    static const char *const ascend_operations[] = {[ACT_ALL_REDUCE] = "allReduce",
                                                    [ACT_SEND] = "send",
                                                    [ACT_RECEIVE] = "receive",
                                                    [ACT_BATCH] = "batchSendRecv"};
    struct synth_name name = {""};

    if (act->type == ACT_KERNEL)
        snprintf(name.text, sizeof name.text, "%s", act->name);
    else if (format == SYNTH_KINETO)
        snprintf(name.text, sizeof name.text, "%s", kineto_device_name(act));
    else if (act->type == ACT_COPY)
        snprintf(name.text, sizeof name.text, "%s", "MEMCPY_ASYNC");
    else if (act_communicates(act))
        snprintf(name.text, sizeof name.text, "hcom_%s__%03d_%d_1", ascend_operations[act->type],
                 act->comm.group.id % GROUP_TAGS, act->comm.sequence);
    return name;
}

const char *synth_op_name(enum synth_format format, const struct act *act)
{
    if (act->type == ACT_COPY)
        return format == SYNTH_KINETO ? "aten::copy_" : "acl_memcpy_host_to_device";
    if (act->type == ACT_BATCH)
        return format == SYNTH_KINETO ? "nccl:coalesced" : "HcclBatchSendRecv";
    return act->op;
}

struct synth_name synth_step_name(const struct act *act)
{
    struct synth_name name;
    snprintf(name.text, sizeof name.text, "ProfilerStep#%d", act->step);
    return name;
}

struct synth_name synth_group_name(struct synth_group group)
{
    struct synth_name name;
    snprintf(name.text, sizeof name.text, "group_name_%d", group.id);
    return name;
}
