/* Programs that make life hard for the recorder; the argument names one. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <tracepipe/points.h>
#include <unistd.h>

static void tasks(int count)
{
    while (count--) {
        TP_TASK_SCOPE(Task);
    }
}

static void *busy(void *forever)
{
    do {
        tasks(20000);
        for (int i = 0; i < 100 && !forever; i++)
            TP_COUNTER_ADD(Done, 1);
    } while (forever);
    return NULL;
}

static void threads(void *forever)
{
    pthread_t all[16];
    size_t count = forever ? 2 : 16;
    for (size_t i = 0; i < count; i++)
        pthread_create(&all[i], NULL, busy, forever);
    for (size_t i = 0; i < count; i++)
        forever ? pthread_detach(all[i]) : pthread_join(all[i], NULL);
    usleep(5000);
}

static void forks(void)
{
    TP_TASK_SCOPE(Parent);
    tasks(1);
    pid_t child = fork();
    tasks(child ? 2 : 3);
    if (child > 0)
        waitpid(child, NULL, 0);
}

int main(int argc, char **argv)
{
    const char *which = argc > 1 ? argv[1] : "";
    if (strcmp(which, "threads") == 0 || strcmp(which, "running") == 0)
        threads(*which == 'r' ? argv : NULL);
    if (strcmp(which, "fork") == 0)
        forks();
    if (strcmp(which, "unbalanced") == 0) {
        TP_TASK_OUT(Never);
        TP_TASK_IN(Outer);
        TP_TASK_IN(Inner);
        TP_TASK_OUT(Outer);
        TP_FRAME_OUT(Frame, 1);
    }
    if (strcmp(which, "closes") == 0) {
        for (int fd = 3; fd < 64; fd++)
            close(fd);
        if (creat("own", 0666) < 0 || chdir("/"))
            return 1;
    }
    errno = EDOM;
    tasks(argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0);
    if (strcmp(which, "killed") == 0)
        raise(SIGKILL);
    puts(errno == EDOM ? "went on" : "lost errno");
    return 0;
}
