#include "read/engines.h"

#include <ctype.h>

#include "base/number.h"

/* A name fits a form if it begins with it, in either letter case. In a form, `*` stands for all up to the
 * form's next character, and `%` with a letter for a number:
 *
 *     %p, %P   the requests in prefill, and their tokens
 *     %d, %D   the requests in decode, and their tokens; without %D, one for each request
 *     %r, %T   requests and tokens that may be in either
 *     %i       the iteration
 *
 * Numbers of one letter add up. The first form that fits counts. */
static const struct annotation_form {
    const char *text;
    enum engine_pass pass;
    enum phase phase; /* PHASE_NONE leaves it to %p and %d */
} forms[] = {
    /* vLLM. A cached request may be in a later chunk of its prefill, so the oldest form has no phase. */
    {"execute_context_%p(%P)_generation_%d(%D)", PASS_WHOLE},
    {"execute_%T_context_%p(*)_generation_%d(*)", PASS_WHOLE},
    {"execute_new_%r_cached_%r", PASS_WHOLE},

    /* SGLang. */
    {"step[decode bs=%d", PASS_WHOLE},
    {"step[extend bs=%p toks=%P", PASS_WHOLE},
    {"step[extend bs=%p", PASS_WHOLE},
    {"step[prefill bs=%p toks=%P", PASS_WHOLE},
    {"step[split_prefill bs=%p", PASS_WHOLE},
    {"step[mixed bs=%r ext=%T dec=%T", PASS_WHOLE, PHASE_MIXED},
    {"step[mixed bs=%r c=* g=* c_sq=%T c_sk=* c_sqsq=* c_sqsk=* g_sq=%T", PASS_WHOLE, PHASE_MIXED},
    {"step[mixed bs=%r toks=%T", PASS_WHOLE, PHASE_MIXED},
    {"step[mixed bs=%r", PASS_WHOLE, PHASE_MIXED},
    {"step[idle", PASS_WHOLE},
    {"step[draft_extend* bs=%r", PASS_DRAFT_EXTEND, PHASE_DECODE},
    {"step[draft bs=%r", PASS_DRAFT, PHASE_DECODE},
    {"step[verify bs=%r", PASS_VERIFY, PHASE_DECODE},
    {"step[target_verify bs=%r", PASS_VERIFY, PHASE_DECODE},

    /* TensorRT-LLM. */
    {"[executor] _forward_step %i: %p ctx reqs, %P ctx tokens, %d gen reqs", PASS_WHOLE},
    {"[executor] _forward_step %i: %p ctx reqs, %d gen reqs", PASS_WHOLE},
    {"[executor] _forward_step: %p ctx reqs, %P ctx tokens, %d gen reqs", PASS_WHOLE},
    {"[executor] _forward_step: %p ctx reqs, %d gen reqs", PASS_WHOLE},
};

/* A name that begins so marks a step, even if it fits no form. */
static const char *const stems[] = {"execute_", "step[", "[Executor] _forward_step"};

/* No batch is larger, and sums of a few such numbers fit 32 bits. */
enum { MAX_COUNT = 1 << 30 };

struct counts {
    uint32_t prefills, prefill_tokens, decodes, decode_tokens, requests, tokens, iteration;
};

static uint32_t *count_named(struct counts *counts, char letter)
{
    switch (letter) {
    case 'p':
        return &counts->prefills;
    case 'P':
        return &counts->prefill_tokens;
    case 'd':
        return &counts->decodes;
    case 'D':
        return &counts->decode_tokens;
    case 'r':
        return &counts->requests;
    case 'T':
        return &counts->tokens;
    default:
        return &counts->iteration;
    }
}

/* Takes the number off the start of `rest`, and adds it to `sum`. */
static bool take_count(struct str *rest, uint32_t *sum)
{
    size_t digits = 0;
    while (digits < rest->n && is_digit(rest->p[digits]))
        digits++;

    int64_t count = digits ? parse_int((struct str){rest->p, digits}) : NONE;
    if (count < 0 || count > MAX_COUNT)
        return false;

    *sum += (uint32_t)count;
    *rest = str_after(*rest, digits);
    return true;
}

static bool fits(struct str rest, const char *form, struct counts *counts)
{
    for (; *form; form++) {
        if (*form == '%') {
            if (!take_count(&rest, count_named(counts, *++form)))
                return false;
        } else if (*form == '*') {
            while (rest.n && rest.p[0] != form[1])
                rest = str_after(rest, 1);
        } else if (rest.n && tolower((unsigned char)rest.p[0]) == *form) {
            rest = str_after(rest, 1);
        } else {
            return false;
        }
    }
    return true;
}

static struct step_batch batch_of(const struct counts *counts, enum phase phase)
{
    if (counts->prefills)
        phase = counts->decodes ? PHASE_MIXED : PHASE_PREFILL;
    else if (counts->decodes)
        phase = PHASE_DECODE;

    uint32_t tokens = counts->tokens;
    if (!tokens && (counts->prefill_tokens || !counts->prefills))
        tokens = counts->prefill_tokens + MAX(counts->decode_tokens, counts->decodes);

    return (struct step_batch){.requests = counts->prefills + counts->decodes + counts->requests,
                               .tokens = tokens,
                               .phase = (uint8_t)phase};
}

struct engine_annotation engine_annotation_of(struct str name)
{
    for (const struct annotation_form *form = forms; form < forms + COUNT_OF(forms); form++) {
        struct counts counts = {0};
        if (fits(name, form->text, &counts))
            return (struct engine_annotation){form->pass, batch_of(&counts, form->phase),
                                              strstr(form->text, "%i") ? counts.iteration : NONE};
    }

    for (size_t i = 0; i < COUNT_OF(stems); i++)
        if (str_starts(name, stems[i]))
            return (struct engine_annotation){.pass = PASS_UNPARSED, .iteration = NONE};
    return (struct engine_annotation){.pass = PASS_NONE, .iteration = NONE};
}
