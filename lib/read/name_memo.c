#include "read/name_memo.h"

#include <pthread.h>

/* Past these, a name is worked out each time. Real jobs have a few thousand names. */
enum { MAX_NAMES = 8192, MAX_BYTES = 1 << 20 };

/* Of all memos: they are asked for each name, and not for each span. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool recall(const struct name_memo *memo, struct str name, unsigned *answer)
{
    pthread_mutex_lock(&lock);
    const unsigned *known = map_find(&memo->answers, name);
    if (known)
        *answer = *known;
    pthread_mutex_unlock(&lock);
    return known;
}

static void remember(struct name_memo *memo, struct str name, unsigned answer)
{
    pthread_mutex_lock(&lock);
    if (memo->answers.n < MAX_NAMES && memo->bytes + name.n <= MAX_BYTES) {
        *map_at(&memo->answers, name) = answer;
        memo->bytes += name.n;
    }
    pthread_mutex_unlock(&lock);
}

unsigned name_memo_ask(struct name_memo *memo, struct str name)
{
    unsigned answer;
    if (recall(memo, name, &answer))
        return answer;

    answer = memo->work_out(name);
    remember(memo, name, answer);
    return answer;
}
