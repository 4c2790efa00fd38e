#include "outdir/supervise.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/message.h"

/* How long the work may take to end after SIGTERM. Only cancelling a Slurm job takes any time. */
enum { GRACE_SECONDS = 10 };

void supervise_prepare(struct supervisor *s)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};

    sigemptyset(&s->awaited);
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        /* One that is ignored, as under nohup, stays so. */
        struct sigaction action;
        if (sigaction(signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&s->awaited, signals[i]);
    }

    signal(SIGCHLD, SIG_DFL);
    sigaddset(&s->awaited, SIGCHLD);
    sigprocmask(SIG_BLOCK, &s->awaited, &s->mask_before);
}

static void become_work(const struct supervisor *s)
{
    setpgid(0, 0);

    /* The new group is not the terminal's foreground, and must not be stopped for using it. */
    signal(SIGTTOU, SIG_IGN);
    signal(SIGTTIN, SIG_IGN);
    signal(SIGTERM, SIG_DFL);
    sigprocmask(SIG_SETMASK, &s->mask_before, NULL);
}

/* Only the supervisor holds the other end of `lifeline`, so the read returns when it is gone. */
static _Noreturn void become_watchdog(pid_t group, int lifeline)
{
    char nothing;
    setpgid(0, 0);

    if (read(lifeline, &nothing, 1) == 0) {
        kill(-group, SIGTERM);
        kill(-group, SIGCONT);
    }
    _exit(0);
}

static int start_watchdog(struct supervisor *s, int private_fd)
{
    int lifeline[2];
    if (pipe2(lifeline, O_CLOEXEC))
        return -1;

    s->watchdog = fork();
    if (s->watchdog == 0) {
        close(private_fd);
        close(lifeline[1]);
        become_watchdog(s->work, lifeline[0]);
    }

    close(lifeline[0]);
    return s->watchdog < 0 ? -1 : 0;
}

int supervise_fork(struct supervisor *s, int private_fd)
{
    /* Orphans of the work become our children, so that we can wait for them. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    s->work = fork();
    if (s->work < 0)
        return fail_errno("cannot start a process");
    if (s->work == 0) {
        close(private_fd);
        become_work(s);
        return 0;
    }

    setpgid(s->work, s->work);
    if (start_watchdog(s, private_fd) == 0)
        return 0;

    fail_errno("cannot start a process");
    kill(-s->work, SIGKILL);
    return -1;
}

/* Returns when no process of the work's group is left. */
static void end_group(pid_t group)
{
    const struct timespec grace = {.tv_sec = GRACE_SECONDS};
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);

    kill(-group, SIGTERM);
    kill(-group, SIGCONT);
    for (pid_t ended; (ended = waitpid(-group, NULL, WNOHANG)) >= 0;)
        if (!ended && sigtimedwait(&children, NULL, &grace) < 0 && errno == EAGAIN)
            kill(-group, SIGKILL);
}

static void pause_with(pid_t group)
{
    kill(-group, SIGSTOP);
    raise(SIGSTOP);
    kill(-group, SIGCONT);
}

static struct ending await_work(const struct supervisor *s)
{
    for (;;) {
        int status, number = sigwaitinfo(&s->awaited, NULL);

        if (number == SIGTSTP)
            pause_with(s->work);
        else if (number > 0 && number != SIGCHLD)
            return (struct ending){.signal = number};

        if (waitpid(s->work, &status, WNOHANG) != s->work)
            continue;
        if (WIFSIGNALED(status))
            return (struct ending){.signal = WTERMSIG(status)};
        return (struct ending){.status = WEXITSTATUS(status)};
    }
}

struct ending supervise_wait(const struct supervisor *s)
{
    struct ending ending = await_work(s);
    if (ending.signal)
        end_group(s->work);

    kill(s->watchdog, SIGKILL);
    waitpid(s->watchdog, NULL, 0);
    return ending;
}

void supervise_exit(struct ending ending)
{
    if (!ending.signal)
        exit(ending.status);

    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, ending.signal);
    signal(ending.signal, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    raise(ending.signal);
    exit(128 + ending.signal);
}
