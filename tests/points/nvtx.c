/* NVTX as a program or a library calls it. The first argument names the case. */
#include <assert.h>
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtCounters.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int push(nvtxDomainHandle_t domain, const char *text)
{
    nvtxEventAttributes_t event = {.version = NVTX_VERSION,
                                   .size = sizeof event,
                                   .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                   .message.ascii = text};
    return nvtxDomainRangePushEx(domain, &event);
}

/* Ranges end in the order of their names, which is the order in which they began, but for the inner one. */
static void domains(void)
{
    nvtxDomainHandle_t library = nvtxDomainCreateA("library");
    nvtxDomainHandle_t other = nvtxDomainCreateW(L"other");
    int levels[9];

    levels[0] = nvtxRangePushA("first");
    levels[1] = push(library, "third");
    levels[2] = push(library, "second");
    levels[3] = push(other, "fourth");

    levels[4] = nvtxDomainRangePop(NULL);
    usleep(10);
    levels[5] = nvtxDomainRangePop(library);
    usleep(10);
    levels[6] = nvtxDomainRangePop(nvtxDomainCreateA("library"));
    usleep(10);
    levels[7] = nvtxDomainRangePop(library);
    levels[8] = nvtxDomainRangePop(other);

    const int wanted[] = {0, 0, 1, 0, 0, 1, 0, -1, 0};
    assert(memcmp(levels, wanted, sizeof wanted) == 0);
}

static void wide(void)
{
    nvtxNameOsThreadW((uint32_t)syscall(SYS_gettid), L"主");
    nvtxRangePushA("outer");
    nvtxRangePushW(L"größe");
    nvtxRangePop();
    nvtxRangeEnd(nvtxRangeStartW(L"started"));

    nvtxEventAttributes_t event = {.version = NVTX_VERSION,
                                   .size = sizeof event,
                                   .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
                                   .message.registered = nvtxDomainRegisterStringW(NULL, L"registered")};
    nvtxMarkEx(&event);
    event.messageType = NVTX_MESSAGE_TYPE_UNICODE;
    event.message.unicode = L"été";
    nvtxMarkEx(&event);

    nvtxMarkW(L"marked");
    nvtxRangePop();
}

static void payloads(void)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    if (!nvtxDomainIsEnabled(domain))
        return;

    push(domain, "outer");
    nvtxRangePushPayload(domain, NULL, 0);
    nvtxDomainRangePop(domain);
    nvtxDomainRangeEnd(domain, nvtxRangeStartPayload(domain, NULL, 0));
    nvtxRangePopPayload(domain, NULL, 0);
}

static void counters(void)
{
    nvtxDomainHandle_t disk = nvtxDomainCreateA("disk");
    nvtxDomainHandle_t net = nvtxDomainCreateA("net");
    nvtxCounterAttr_t counter = {.structSize = sizeof counter, .name = "bytes"};
    nvtxCounterSampleInt64(disk, nvtxCounterRegister(disk, &counter), 1);
    nvtxCounterSampleInt64(net, nvtxCounterRegister(net, &counter), 2);

    counter.name = "load";
    counter.counterId = NVTX_COUNTER_ID_STATIC_START;
    nvtxCounterRegister(net, &counter);
    nvtxCounterSampleFloat64(net, NVTX_COUNTER_ID_STATIC_START, 0.5);
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    if (strcmp(name, "domains") == 0)
        domains();
    else if (strcmp(name, "wide") == 0)
        wide();
    else if (strcmp(name, "payloads") == 0)
        payloads();
    else
        counters();
    return 0;
}
