/* ITT as a program or a library calls it. The first argument names the case. */
#define INTEL_ITTNOTIFY_API_PRIVATE /* for overlapped tasks on a clock */
#include <ittnotify.h>
#include <stdint.h>
#include <string.h>

static __itt_domain *domain;

static void begin(const char *name)
{
    __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create(name));
}

void exported(void);
void exported(void)
{
    __itt_task_begin_fn(domain, __itt_null, __itt_null, (void *)exported);
    __itt_task_end(domain);
}

static void functions(void)
{
    begin("outer");
    exported();
    __itt_task_begin_fn(domain, __itt_null, __itt_null, (void *)functions);
    __itt_task_end(domain);
    __itt_marker(domain, __itt_null, __itt_string_handle_create("last"), __itt_scope_track);
    __itt_task_end(domain);
}

/* A clock of microseconds that reads 5000 now. */
static void read_clock(__itt_clock_info *info, void *data)
{
    (void)data;
    info->clock_freq = 1000000;
    info->clock_base = 5000;
}

static void clocks(void)
{
    __itt_clock_domain *clock = __itt_clock_domain_create(read_clock, NULL);
    __itt_id id = __itt_id_make(&domain, 1);

    __itt_task_begin_ex(domain, clock, 1000, __itt_null, __itt_null, __itt_string_handle_create("timed"));
    __itt_task_begin_fn_ex(domain, clock, 1100, __itt_null, __itt_null, (void *)exported);
    __itt_task_end_ex(domain, clock, 1200);
    __itt_task_end_ex(domain, clock, 1500);

    __itt_task_begin_overlapped_ex(domain, clock, 2000, id, __itt_null,
                                   __itt_string_handle_create("overlapped"));
    __itt_task_end_overlapped_ex(domain, clock, 2300, id);
    __itt_marker_ex(domain, clock, 3000, __itt_null, __itt_string_handle_create("marked"), __itt_scope_track);

    __itt_task_begin_ex(domain, clock, 4000, __itt_null, __itt_null, __itt_string_handle_create("until now"));
    __itt_task_end(domain);
}

/* The first two are made before ITT loads its collector. */
static void counters(void)
{
    __itt_counter disk = __itt_counter_create("bytes", "disk");
    __itt_counter load = __itt_counter_create_typed("load", "disk", __itt_metadata_float);
    __itt_counter_inc_delta(disk, 10);

    __itt_counter_inc_delta(__itt_counter_create("bytes", "net"), 200);
    __itt_counter_dec(__itt_counter_create("bytes", "disk"));

    float half = 0.5F;
    int16_t below = -3;
    __itt_counter_set_value(load, &half);
    __itt_counter_set_value_v3(__itt_counter_create_v3(domain, "level", __itt_metadata_s16), &below);

    __itt_counter_inc_v3(domain, __itt_string_handle_create("calls"));
    __itt_counter_inc_v3(__itt_domain_create("other"), __itt_string_handle_create("calls"));
}

static void heaps(void)
{
    static char memory[2][16];
    __itt_heap_function take = __itt_heap_function_create("take", "arena");
    __itt_heap_function give = __itt_heap_function_create("give", "arena");

    for (size_t i = 0; i < 2; i++) {
        void *block = memory[i];
        __itt_heap_allocate_begin(take, 10 + i, 0);
        __itt_heap_allocate_end(take, &block, 10 + i, 0);
    }

    __itt_heap_free_begin(give, memory[0]);
    __itt_heap_free_end(give, memory[0]);
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    domain = __itt_domain_create("program");
    if (!domain)
        return 1;

    if (strcmp(name, "functions") == 0)
        functions();
    else if (strcmp(name, "clocks") == 0)
        clocks();
    else if (strcmp(name, "counters") == 0)
        counters();
    else
        heaps();
    return 0;
}
