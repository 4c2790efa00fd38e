/* Running work so that none of its processes outlives the one that the user started. */
#ifndef OUTDIR_SUPERVISE_H
#define OUTDIR_SUPERVISE_H

#include <signal.h>
#include <sys/types.h>

#include "base/mem.h"

struct supervisor {
    sigset_t awaited;     /* the signals that are held back until supervise_wait takes them */
    sigset_t mask_before; /* what the work gets back */
    pid_t work;           /* it leads the process group of all that it starts */
    pid_t watchdog;       /* ends that group if the supervisor is killed with SIGKILL */
};

/* How the work ended. */
struct ending {
    int status; /* its exit status, when `signal` is 0 */
    int signal; /* that ended it, or that the supervisor got */
};

/* Holds back the signals that end a run. Call it before making anything that must be cleaned up. */
void supervise_prepare(struct supervisor *s);
/* Forks. `s->work` is 0 in the process that goes on to do the work. No new process keeps `private_fd`. */
MUST_CHECK int supervise_fork(struct supervisor *s, int private_fd);
/* Waits for the work. A signal to this process ends all of the work first, and Ctrl-Z stops it. */
struct ending supervise_wait(const struct supervisor *s);
/* Ends this process in the same way. */
_Noreturn void supervise_exit(struct ending ending);

#endif
