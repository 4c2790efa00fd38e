#include "read/work.h"

#include <math.h>

#include "base/input.h"
#include "read/ascend/operators.h"
#include "read/kineto/operators.h"
#include "json/text.h"

const char *const work_model_names[MODEL_COUNT] = {NULL,          "matmul",    "attention", "convolution",
                                                   "elementwise", "reduction", "norm",      "copy"};
const char *const precision_names[PRECISION_COUNT] = {NULL,   "fp64", "fp32", "tf32", "fp16",
                                                      "bf16", "fp8",  "int8", "fp4"};

/* The tokenizer reads past the end of its text, so that it gets a copy with room behind it. */
static struct json_value parse_copy(struct buf *copy, struct str text)
{
    copy->n = 0;
    buf_add(copy, text);
    pad_for_parsing(copy);

    struct json j = {.end = copy->p + copy->n};
    struct json_value value;
    if (!text.n || !json_value(&j, copy->p, &value, 0))
        return (struct json_value){0};
    return value;
}

struct described_call work_of(struct call call)
{
    static struct buf operands_copy, shapes_copy;
    struct json_value operands = parse_copy(&operands_copy, call.operands);
    struct described_call described = {.op = call.op, .shapes = call.shapes};

    if (json_member(&operands, "op_type").type == JSON_STRING) {
        ascend_describe_kernel(&described, &operands);
    } else {
        struct json_value shapes = parse_copy(&shapes_copy, call.shapes);
        described.shapes_are_list = shapes.type == JSON_ARRAY && shapes.text.n == call.shapes.n &&
                                    !memchr(call.shapes.p, '\n', call.shapes.n);
        described.work = pytorch_work(call.op, &shapes, &operands);
    }

    struct call_work *work = &described.work;
    if (!work->model || work->flaw)
        work->bytes = NAN;
    else if (isnan(work->bytes))
        work->flaw = FLAW_UNKNOWN_DTYPE;
    return described;
}

struct packed_batch packed_batch_of(struct call call)
{
    struct buf operands_copy = {0}, shapes_copy = {0};
    struct json_value operands = parse_copy(&operands_copy, call.operands);
    struct json_value shapes = parse_copy(&shapes_copy, call.shapes);
    struct packed_batch batch = pytorch_packed_batch(&shapes, &operands);

    buf_free(&operands_copy);
    buf_free(&shapes_copy);
    return batch;
}

bool kernel_rounds_fp32(struct str name)
{
    return str_find_nocase(name, "tf32") || str_find(name, "tensorop_s1688") || str_find(name, "_xf32");
}
