#include "read/name_memo.h"

#include <pthread.h>

/* Past these, a name is worked out each time. Real jobs have a few thousand names. */
enum { MAX_NAMES = 8192, MAX_BYTES = 1 << 20 };

/* Of all memos: they are asked for each name, and not for each span. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static bool recall(const struct name_memo *memo, struct str name, unsigned use, uint64_t *answer)
{
    pthread_mutex_lock(&lock);
    const struct memo_answer *known = map_find(&memo->answers, name);
    bool fits = known && known->use == use;
    if (fits)
        *answer = known->answer;
    pthread_mutex_unlock(&lock);
    return fits;
}

static void remember(struct name_memo *memo, struct str name, struct memo_answer answer)
{
    pthread_mutex_lock(&lock);
    size_t known = memo->answers.n;
    if (known < MAX_NAMES && memo->bytes + name.n <= MAX_BYTES)
        *map_at(&memo->answers, name) = answer;
    if (memo->answers.n > known)
        memo->bytes += name.n;
    pthread_mutex_unlock(&lock);
}

uint64_t name_memo_ask_for(struct name_memo *memo, struct str name, unsigned use)
{
    uint64_t answer;
    if (recall(memo, name, use, &answer))
        return answer;

    answer = memo->work_out ? memo->work_out(name) : memo->work_out_for(name, use);
    remember(memo, name, (struct memo_answer){use, answer});
    return answer;
}

unsigned name_memo_ask(struct name_memo *memo, struct str name)
{
    return (unsigned)name_memo_ask_for(memo, name, 0);
}
