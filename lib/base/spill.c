/* The file stands for a range of addresses that nothing else uses. Only a few windows of that range are
 * mapped. To touch any other is a segmentation fault, whose handler maps that window in place of the oldest.
 * So the limit holds for the address space too, as `ulimit -v` counts it.
 *
 * A system call gets no such fault, and would fail. So these arrays must never be handed to one. */
#include "base/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    WINDOW_SIZE = 512 << 10,
    /* A loop may work on this many places at once. */
    FEWEST_OPEN = 16,
    /* Linux gives a process 65,530 mappings. */
    MOST_OPEN = 16 << 10,
    MOST_ARRAYS = 4096,

    /* So many windows that continue no open one, within so short a time, mean that the work jumps to and fro,
     * and does little but change windows. It then gets twice as many, since it could else take hours. */
    THRASHING_JUMPS = 8192,
    THRASHING_MS = 400,
};

/* All of the file but what is written is a hole. */
#define LONGEST_RANGE ((size_t)1 << 40)
#define NARROWEST_GAP ((size_t)1 << 34)

enum window_state { UNUSED, CLOSED, OPEN };

/* In windows, counted from the start of the range. */
struct array {
    size_t first, end;
};

static struct {
    int fd;
    char *start;
    size_t length; /* in windows */
    struct sigaction earlier_handler;

    atomic_flag lock; /* of all that follows */
    uint8_t *states;  /* by window */

    struct array *arrays; /* in order, between two empty ones that mark the ends of the range */
    size_t array_count;

    size_t *ring; /* the open windows, and 0 in a free place: no array has the first window or the last */
    size_t ring_size, oldest;
    size_t jumps;
    int64_t jumping_since; /* ms */
} spill = {.lock = ATOMIC_FLAG_INIT};

/* A signal handler may not use a mutex. */
static void lock(void)
{
    while (atomic_flag_test_and_set(&spill.lock))
        sched_yield();
}

static void unlock(void)
{
    atomic_flag_clear(&spill.lock);
}

static char *address_of(size_t window)
{
    return spill.start + window * WINDOW_SIZE;
}

static size_t window_of(const void *address)
{
    return ((uintptr_t)address - (uintptr_t)spill.start) / WINDOW_SIZE;
}

static size_t windows_for(size_t size)
{
    return size / WINDOW_SIZE + 1;
}

bool spill_holds(const void *memory)
{
    return window_of(memory) < spill.length;
}

static void count_jump(void)
{
    if (++spill.jumps < THRASHING_JUMPS)
        return;

    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    int64_t now = clock.tv_sec * 1000 + clock.tv_nsec / 1000000;

    if (now - spill.jumping_since < THRASHING_MS && 2 * spill.ring_size <= MOST_OPEN) {
        spill.oldest = spill.ring_size;
        spill.ring_size *= 2;
    }
    spill.jumps = 0;
    spill.jumping_since = now;
}

/* Closes the oldest window, and gives its place in the ring to this one. */
static void make_way_for(size_t window)
{
    size_t *place = &spill.ring[spill.oldest];
    if (*place) {
        munmap(address_of(*place), WINDOW_SIZE);
        spill.states[*place] = CLOSED;
    }

    *place = window;
    spill.oldest = (spill.oldest + 1) % spill.ring_size;
}

static void open_window(size_t window)
{
    if (spill.states[window - 1] != OPEN && spill.states[window + 1] != OPEN)
        count_jump();

    /* A window for which the disk has no room is plain memory, and stays open. */
    off_t offset = (off_t)window * WINDOW_SIZE;
    bool in_file = spill.states[window] == CLOSED || fallocate(spill.fd, 0, offset, WINDOW_SIZE) == 0;
    if (in_file)
        make_way_for(window);

    int flags = MAP_FIXED_NOREPLACE | (in_file ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS);
    if (mmap(address_of(window), WINDOW_SIZE, PROT_READ | PROT_WRITE, flags, spill.fd, offset) == MAP_FAILED)
        out_of_memory();
    spill.states[window] = OPEN;
}

static void handle_fault(int number, siginfo_t *fault, void *context)
{
    size_t window = window_of(fault->si_addr);
    (void)context;

    /* Any other fault is an error, and goes to whoever would have had it. */
    if (fault->si_code <= 0 || window == 0 || window >= spill.length - 1) {
        sigaction(number, &spill.earlier_handler, NULL);
        raise(number);
        return;
    }

    int earlier_errno = errno;
    lock();
    if (spill.states[window] != OPEN) /* another thread may have come first */
        open_window(window);
    unlock();
    errno = earlier_errno;
}

/* Linux leaves terabytes free between the heap, which grows up, and the stack and the mappings under it,
 * which grow down. The range lies in the middle of that. Emulators put the stack next to the heap, and leave
 * the room below it. */
static void choose_range(void)
{
    uintptr_t low = (uintptr_t)sbrk(0), high = getauxval(AT_RANDOM); /* those bytes are on the stack */
    if (high < low + NARROWEST_GAP) {
        high = LEAST(low, high);
        low = 0;
    }

    size_t gap = high - low;
    uintptr_t middle = (low + gap / 2) / WINDOW_SIZE * WINDOW_SIZE;
    spill.start = (char *)middle; /* NOLINT(performance-no-int-to-ptr): nothing is there to point to yet */
    spill.length = LEAST(gap / 4, LONGEST_RANGE) / WINDOW_SIZE;
}

void spill_begin(int fd, size_t resident)
{
    spill.fd = fd;
    choose_range();

    spill.states = calloc(spill.length + 1, sizeof *spill.states);
    spill.arrays = calloc(MOST_ARRAYS, sizeof *spill.arrays);
    spill.ring = calloc(MOST_OPEN, sizeof *spill.ring);
    if (!spill.states || !spill.arrays || !spill.ring)
        out_of_memory();

    size_t last = MOST(spill.length, 2U) - 1;
    spill.arrays[spill.array_count++] = (struct array){1, 1};
    spill.arrays[spill.array_count++] = (struct array){last, last};
    spill.ring_size = LEAST(MOST(resident / WINDOW_SIZE, (size_t)FEWEST_OPEN), (size_t)MOST_OPEN);

    struct sigaction handler = {.sa_sigaction = handle_fault, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &handler, &spill.earlier_handler);
}

static size_t room_after(const struct array *array)
{
    return array[1].first - array->end;
}

/* It goes in the middle of the widest gap, so that it and its neighbour can both grow in place. */
void *spill_alloc(size_t size)
{
    lock();
    struct array *before = spill.arrays, *last = spill.arrays + spill.array_count - 1;
    for (struct array *array = spill.arrays; array < last; array++)
        if (room_after(array) > room_after(before))
            before = array;

    size_t half = room_after(before) / 2, first = before->end + half;
    bool fits = windows_for(size) < half && spill.array_count < MOST_ARRAYS;
    if (fits) {
        memmove(before + 2, before + 1, (size_t)(last - before) * sizeof *before);
        before[1] = (struct array){first, first + windows_for(size)};
        spill.array_count++;
    }

    unlock();
    return fits ? address_of(first) : NULL;
}

static struct array *array_at(const void *memory)
{
    struct array *array = spill.arrays + 1;
    while (array->first != window_of(memory))
        array++;
    return array;
}

size_t spill_size(const void *memory)
{
    lock();
    const struct array *array = array_at(memory);
    size_t size = (array->end - array->first) * WINDOW_SIZE;
    unlock();
    return size;
}

bool spill_grow(void *memory, size_t size)
{
    lock();
    struct array *array = array_at(memory);
    size_t end = MOST(array->end, array->first + windows_for(size));
    bool fits = end <= array[1].first;
    if (fits)
        array->end = end;

    unlock();
    return fits;
}

void spill_free(void *memory)
{
    lock();
    struct array *array = array_at(memory);
    size_t windows = array->end - array->first, size = windows * WINDOW_SIZE;

    munmap(memory, size);
    memset(spill.states + array->first, UNUSED, windows);
    for (size_t i = 0; i < spill.ring_size; i++)
        if (spill.ring[i] >= array->first && spill.ring[i] < array->end)
            spill.ring[i] = 0;

    /* A hole reads as zeros. Where none can be made, the place is not used again. */
    off_t offset = (off_t)array->first * WINDOW_SIZE;
    if (fallocate(spill.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, (off_t)size) == 0) {
        spill.array_count--;
        memmove(array, array + 1, (size_t)(spill.arrays + spill.array_count - array) * sizeof *array);
    }
    unlock();
}
