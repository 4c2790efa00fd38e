/* NVTX's core calls, each in its three forms: with a string, a wide string, or attributes. */
#include <errno.h>
#include <iconv.h>
#include <wchar.h>

#include "points/collector/nvtx/nvtx.h"

/* As UTF-8, whatever the program's locale; cut where it is too long, or no text. It holds until this thread's
 * next call. */
static const char *narrow(const wchar_t *wide)
{
    static _Thread_local struct name_text name;
    if (!wide)
        return NULL;

    int saved_errno = errno;
    char *from = (char *)wide;
    char *to = name.text;
    size_t from_size = wcslen(wide) * sizeof *wide;
    size_t to_size = sizeof name.text - 1;

    iconv_t converter = iconv_open("UTF-8", "WCHAR_T");
    if (converter != (iconv_t)-1) {
        iconv(converter, &from, &from_size, &to, &to_size);
        iconv_close(converter);
    }

    *to = '\0';
    errno = saved_errno;
    return name.text;
}

static const char *message_of(const nvtxEventAttributes_t *event)
{
    switch (event ? event->messageType : NVTX_MESSAGE_UNKNOWN) {
    case NVTX_MESSAGE_TYPE_ASCII:
        return event->message.ascii;
    case NVTX_MESSAGE_TYPE_UNICODE:
        return narrow(event->message.unicode);
    case NVTX_MESSAGE_TYPE_REGISTERED:
        return (const char *)event->message.registered;
    default:
        return "unnamed";
    }
}

/* A registered string's handle is its text, as the recorder keeps it. */
static const char *register_text(nvtxDomainHandle_t domain, const char *text)
{
    uint32_t id = text ? tp_intern(TP_KIND_TASK_, text) : 0;
    return id ? tp_name_of(id)->text : NULL;
}

static const char *register_wide(nvtxDomainHandle_t domain, const wchar_t *text)
{
    return register_text(domain, narrow(text));
}

static nvtxDomainHandle_t create_domain(const char *name)
{
    return name ? (nvtxDomainHandle_t)(uintptr_t)tp_intern(TP_KIND_TASK_, name) : NULL;
}

static nvtxDomainHandle_t create_wide_domain(const wchar_t *name)
{
    return create_domain(narrow(name));
}

static int push_text(const char *text)
{
    return nvtx_push(NULL, text);
}

static int push_wide(const wchar_t *text)
{
    return nvtx_push(NULL, narrow(text));
}

static int push_event(const nvtxEventAttributes_t *event)
{
    return nvtx_push(NULL, message_of(event));
}

static int push_in_domain(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event)
{
    return nvtx_push(domain, message_of(event));
}

static int pop(void)
{
    return nvtx_pop(NULL);
}

static nvtxRangeId_t start_wide(const wchar_t *text)
{
    return nvtx_start(narrow(text));
}

static nvtxRangeId_t start_event(const nvtxEventAttributes_t *event)
{
    return nvtx_start(message_of(event));
}

static nvtxRangeId_t start_in_domain(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event)
{
    return start_event(event);
}

static void end_in_domain(nvtxDomainHandle_t domain, nvtxRangeId_t range)
{
    nvtx_end(range);
}

static void mark_wide(const wchar_t *text)
{
    nvtx_mark(narrow(text));
}

static void mark_event(const nvtxEventAttributes_t *event)
{
    nvtx_mark(message_of(event));
}

static void mark_in_domain(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *event)
{
    mark_event(event);
}

static void name_thread(uint32_t tid, const char *text)
{
    if (text)
        tp_emit(TP_THREAD, tp_intern(TP_KIND_THREAD_, text),
                (struct tp_values){.ticks = tp_ticks(), .chosen = true, .tid = tid});
}

static void name_thread_wide(uint32_t tid, const wchar_t *text)
{
    name_thread(tid, narrow(text));
}

#define CALL(module, id, function) \
    NVTX_CB_MODULE_##module, NVTX_CBID_##module##_##id, (any_function)(function)

static const struct call {
    NvtxCallbackModule module;
    unsigned id;
    any_function function;
} calls[] = {
    {CALL(CORE, MarkA, nvtx_mark)},
    {CALL(CORE, MarkW, mark_wide)},
    {CALL(CORE, MarkEx, mark_event)},
    {CALL(CORE, RangePushA, push_text)},
    {CALL(CORE, RangePushW, push_wide)},
    {CALL(CORE, RangePushEx, push_event)},
    {CALL(CORE, RangePop, pop)},
    {CALL(CORE, RangeStartA, nvtx_start)},
    {CALL(CORE, RangeStartW, start_wide)},
    {CALL(CORE, RangeStartEx, start_event)},
    {CALL(CORE, RangeEnd, nvtx_end)},
    {CALL(CORE, NameOsThreadA, name_thread)},
    {CALL(CORE, NameOsThreadW, name_thread_wide)},
    {CALL(CORE2, DomainCreateA, create_domain)},
    {CALL(CORE2, DomainCreateW, create_wide_domain)},
    {CALL(CORE2, DomainRegisterStringA, register_text)},
    {CALL(CORE2, DomainRegisterStringW, register_wide)},
    {CALL(CORE2, DomainMarkEx, mark_in_domain)},
    {CALL(CORE2, DomainRangePushEx, push_in_domain)},
    {CALL(CORE2, DomainRangePop, nvtx_pop)},
    {CALL(CORE2, DomainRangeStartEx, start_in_domain)},
    {CALL(CORE2, DomainRangeEnd, end_in_domain)},
};

EXPORT int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table);
int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table)
{
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    if (!callbacks || !tp_start("nvtx"))
        return false;

    for (const struct call *call = calls; call < calls + sizeof calls / sizeof *calls; call++) {
        NvtxFunctionTable table;
        unsigned size;
        if (callbacks->GetModuleFunctionTable(call->module, &table, &size) && call->id < size &&
            table[call->id])
            *table[call->id] = (NvtxFunctionPointer)call->function;
    }
    return true;
}
