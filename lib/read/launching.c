#include "read/launching.h"

#include "read/name_rule.h"

static const struct name_rule rules[] = {
    {FOR_RUNTIME, NAME_HOLDS, "LaunchKernel", LAUNCHES},
    {FOR_RUNTIME, NAME_HOLDS, "LaunchCooperativeKernel", LAUNCHES},
    {FOR_RUNTIME, NAME_HOLDS, "GraphLaunch", LAUNCHES},
    {FOR_RUNTIME, NAME_HOLDS, "BeginCapture", BEGINS_CAPTURE},
    {FOR_RUNTIME, NAME_HOLDS, "EndCapture", ENDS_CAPTURE},
    {FOR_COMPUTE, NAME_STARTS, "CUDA graph", WHOLE_GRAPH}, /* as read/nsight names it */
    {0},
};

enum launching launching_named(struct str name, enum kind kind)
{
    return name_rule_apply(rules, kind, name);
}
