#include "job/workers.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/message.h"
#include "base/number.h"

/* A worker that has grown past this makes way for a fresh one, so that each large task has all the memory. */
enum { RETIRE_KIB = 64 << 10 };

struct worker_state {
    pid_t pid;    /* 0 when it has none */
    int64_t task; /* NONE between tasks */
};

/* In memory that all the processes share. */
struct board {
    atomic_size_t next_task;
    atomic_bool failed, stopped;
    struct worker_state states[];
};

static bool has_grown(void)
{
    struct rusage usage;
    return getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_maxrss > RETIRE_KIB;
}

static _Noreturn void take_tasks(const struct work *work, struct board *board, struct worker_state *state)
{
    for (size_t task; !board->stopped && (task = board->next_task++) < work->tasks;) {
        state->task = (int64_t)task;
        enum task_result result = work->run(work->context, task);
        state->task = NONE;

        if (result == TASK_FATAL && !atomic_exchange(&board->stopped, true))
            say("%s", failure());
        if (result != TASK_DONE)
            board->failed = true;

        /* A failure may have left the readers in any state. */
        if (result != TASK_DONE || has_grown())
            break;
        progress("ranks", task, work->tasks);
    }

    progress_clear();
    _exit(0);
}

/* Starts the missing workers while tasks are left, and returns how many workers there are. */
static size_t start_workers(const struct work *work, struct board *board)
{
    size_t running = 0;

    for (struct worker_state *state = board->states; state < board->states + work->workers; state++) {
        if (!state->pid && !board->stopped && board->next_task < work->tasks) {
            state->task = NONE;
            pid_t worker = fork();
            if (worker == 0)
                take_tasks(work, board, state);
            state->pid = MAX(worker, 0);
        }
        running += state->pid != 0;
    }
    return running;
}

static int await_worker(const struct work *work, struct board *board)
{
    int status;
    pid_t ended = wait(&status);

    for (struct worker_state *state = board->states; state < board->states + work->workers; state++) {
        if (state->pid != ended)
            continue;
        state->pid = 0;
        if (state->task == NONE)
            return 0;

        board->failed = true;
        return work->lost(work->context, (size_t)state->task, status);
    }
    return 0;
}

int workers_run(const struct work *work)
{
    size_t size = sizeof(struct board) + work->workers * sizeof(struct worker_state);
    struct board *board = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (board == MAP_FAILED)
        return fail_errno("cannot start workers");

    int status = 0;
    while (start_workers(work, board)) {
        if (await_worker(work, board)) {
            board->stopped = true;
            status = -1;
        }
    }

    if (!board->stopped && board->next_task < work->tasks)
        status = fail_errno("cannot start a worker");
    if (!status)
        status = board->failed;
    munmap(board, size);
    return status;
}
