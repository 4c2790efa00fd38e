#include "read/tensor.h"

#include <math.h>

#include "base/number.h"
#include "read/name_memo.h"

/* No tensor has more elements: it would fill a petabyte. */
#define MAX_ELEMENTS 1e15

static const struct data_type {
    const char *name;
    double width;
    enum precision precision;
    const char *spellings; /* each between bars */
} data_types[] = {
    {"fp64", 8, PRECISION_FP64, "|double|DOUBLE|"},
    {"fp32", 4, PRECISION_FP32, "|float|FLOAT|FLOAT32|"},
    {"fp16", 2, PRECISION_FP16, "|Half|FLOAT16|"},
    {"bf16", 2, PRECISION_BF16, "|BFloat16|BF16|BFLOAT16|"},
    {"fp8_e4m3", 1, PRECISION_FP8, "|Float8_e4m3fn|Float8_e4m3fnuz|FLOAT8_E4M3FN|"},
    {"fp8_e5m2", 1, PRECISION_FP8, "|Float8_e5m2|Float8_e5m2fnuz|FLOAT8_E5M2|"},
    {"fp8_e8m0", 1, PRECISION_OTHER, "|Float8_e8m0fnu|FLOAT8_E8M0|"},
    {"hifloat8", 1, PRECISION_FP8, "|HIFLOAT8|"},
    {"fp4_e2m1", 1, PRECISION_FP4, "|Float4_e2m1fn_x2|"}, /* an element holds two numbers */
    {"int64", 8, PRECISION_OTHER, "|long int|long|long long|long long int|__int64|INT64|"},
    {"int32", 4, PRECISION_OTHER, "|int|INT32|"},
    {"int16", 2, PRECISION_OTHER, "|short int|short|INT16|"},
    {"int8", 1, PRECISION_INT8, "|signed char|INT8|"},
    {"uint64", 8, PRECISION_OTHER, "|long unsigned int|unsigned long|UINT64|"},
    {"uint32", 4, PRECISION_OTHER, "|unsigned int|UINT32|"},
    {"uint16", 2, PRECISION_OTHER, "|short unsigned int|unsigned short|UINT16|"},
    {"uint8", 1, PRECISION_OTHER, "|unsigned char|UINT8|"},
    {"bool", 1, PRECISION_OTHER, "|bool|BOOL|"},
    {"complex64", 8, PRECISION_OTHER, "|complex<float>|COMPLEX64|"},
    {"complex128", 16, PRECISION_OTHER, "|complex<double>|COMPLEX128|"},
};

static bool is_spelled(const struct data_type *type, struct str name)
{
    struct str rest = str_of(type->spellings), spelling;
    while (name.n && str_split(&rest, "|", &spelling))
        if (str_equal(spelling, name))
            return true;
    return false;
}

static unsigned find_type_index(struct str dtype)
{
    static const char *const prefixes[] = {"struct ", "c10::", "DT_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (str_starts(dtype, prefixes[i]))
            dtype = str_after(dtype, strlen(prefixes[i]));

    unsigned index = 0;
    while (index < COUNT_OF(data_types) && !is_spelled(&data_types[index], dtype))
        index++;
    return index;
}

struct tensor tensor_of_type(struct str dtype)
{
    static struct name_memo memo = {find_type_index};
    const struct data_type *type = data_types + name_memo_ask(&memo, dtype);

    if (type < data_types + COUNT_OF(data_types))
        return (struct tensor){.is_given = true,
                               .dtype = str_of(type->name),
                               .width = type->width,
                               .precision = type->precision};
    return (struct tensor){.is_given = true, .dtype = dtype, .width = NAN};
}

void tensor_add_dimension(struct tensor *tensor, struct str digits)
{
    int64_t size = parse_int(str_trim(digits));
    if (size < 0 || tensor->rank == MAX_DIMENSIONS) {
        tensor->is_strange = true;
        return;
    }

    tensor->dims[tensor->rank++] = (double)size;
    tensor->is_strange |= tensor_elements(tensor) > MAX_ELEMENTS;
}

double tensor_product(const struct tensor *tensor, size_t first, size_t end)
{
    double product = 1;
    for (size_t i = first; i < end; i++)
        product *= tensor->dims[i];
    return product;
}

double tensor_elements(const struct tensor *tensor)
{
    return tensor_product(tensor, 0, tensor->rank);
}

double tensor_bytes(const struct tensor *tensor)
{
    return tensor->is_given ? tensor_elements(tensor) * tensor->width : 0;
}

double tensors_bytes(const struct tensor *tensors, size_t count)
{
    double bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += tensor_bytes(&tensors[i]);
    return bytes;
}

bool tensors_are_strange(const struct tensor *tensors, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (tensors[i].is_strange)
            return true;
    return false;
}

bool is_among_words(struct str name, const char *words)
{
    const char *end = words + strlen(words);
    for (const char *at = words; name.n && (at = memmem(at, (size_t)(end - at), name.p, name.n)); at++)
        if ((at == words || at[-1] == ' ') && (at[name.n] == ' ' || !at[name.n]))
            return true;
    return false;
}
