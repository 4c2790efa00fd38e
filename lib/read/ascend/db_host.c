/* The host's tables in Ascend's database: steps, PyTorch's calls with their stacks, and the runtime's. */
#include "read/ascend/ascend.h"
#include "read/ascend/db_loader.h"
#include "read/kineto/frame.h"

enum { API_OPERATOR = 50001, API_QUEUE = 50002, API_PYTHON = 50003 };

struct frame {
    int64_t depth;
    uint32_t name;
    bool users;
};

static int load_steps(struct db_loader *l)
{
    struct rows rows;
    FOR_ROWS(l, rows, "STEP_TIME", "startNs,endNs,id")
    {
        char *name = xprintf("ProfilerStep#%lld", (long long)rows_int(&rows, 2));
        db_add_span(l, &rows, KIND_STEP, timeline_name(&l->t, str_of(name)),
                    timeline_numbered_lane(&l->t, NONE, NONE));
        l->has_steps = true;
        xfree(name);
    }
    return rows.status;
}

static int load_connections(struct db_loader *l)
{
    struct rows rows;
    FOR_ROWS(l, rows, "CONNECTION_IDS", "id,connectionId")
    index_add(&l->connections, db_key_of(rows_int(&rows, 0)), db_key_of(rows_int(&rows, 1)));
    index_build(&l->connections);
    return rows.status;
}

/* Of a call chain, only the frame that becomes `site` is kept: the innermost of the user's, else the
 * innermost. */
static int load_stacks(struct db_loader *l)
{
    MAP(struct frame) best = {0};
    struct rows rows;
    FOR_ROWS(l, rows, "PYTORCH_CALLCHAINS", "id,stack,stackDepth")
    {
        struct frame frame = {rows_int(&rows, 2), db_name_at(l, &l->strings, &rows, 1)};
        frame.users = frame_is_users(timeline_text(&l->t, frame.name));

        struct frame *known = map_at(&best, KEY(rows_int(&rows, 0)));
        bool better = frame.users != known->users ? frame.users : frame.depth < known->depth;
        if (frame.name && (!known->name || better))
            *known = frame;
    }

    vec_each (frame, &best)
        index_add(&l->stacks, db_key_of(map_ints(&best, frame)[0]), frame->name);
    index_build(&l->stacks);
    map_free(&best);
    return rows.status;
}

enum { P_THREAD = 2, P_NAME, P_TYPE, P_CONNECTION, P_SHAPES, P_CHAIN, P_SEQUENCE, P_FORWARD_THREAD };

/* A backward operator has the sequence number of its forward one, and names that one's thread. */
static void add_operator(struct db_loader *l, const struct rows *rows, struct event *op)
{
    struct detail detail = no_detail;
    detail.shapes = db_shapes_at(l, rows, P_SHAPES);
    detail.stack = (uint32_t)db_look_up(&l->stacks, rows, P_CHAIN);
    op->detail = timeline_detail(&l->t, &detail);

    if (step_number(timeline_text(&l->t, op->name)) != NONE) {
        op->kind = KIND_STEP;
        op->form = l->has_steps ? FORM_DROPPED : FORM_SPAN;
    } else if (rows_int(rows, P_SEQUENCE) >= 0) {
        /* Forward operators that make no node share the number of the next that does. The latest counts. */
        vec_push(&l->t.flows, (struct flow){op->ts, db_key_of(rows_int(rows, P_SEQUENCE)), op->lane,
                                            FLOW_BACKWARD, rows_int(rows, P_FORWARD_THREAD) > 0});
    }
}

/* Older files have no type. */
static enum kind api_kind(int64_t type, struct str name)
{
    if (type == NONE)
        return str_starts(name, "Dequeue") || str_starts(name, "Enqueue") ? KIND_QUEUE : KIND_OP;
    if (type == API_QUEUE)
        return KIND_QUEUE;
    if (type == API_PYTHON)
        return KIND_PYTHON;
    return type == API_OPERATOR ? KIND_OP : KIND_ANNOTATION;
}

static int load_pytorch(struct db_loader *l)
{
    struct rows rows;
    FOR_ROWS(l, rows, "PYTORCH_API",
             "startNs,endNs,globalTid,name,?type,?connectionId,?inputShapes,?callchainId,?sequenceNumber,?"
             "fwdThreadId")
    {
        uint32_t name = db_name_at(l, &l->strings, &rows, P_NAME);
        enum kind kind = api_kind(rows_int(&rows, P_TYPE), timeline_text(&l->t, name));
        struct event *span = db_add_span(l, &rows, kind, name, db_thread_lane(l, rows_int(&rows, P_THREAD)));

        if (kind == KIND_QUEUE) {
            span->flags = str_starts(timeline_text(&l->t, name), "Dequeue") ? EVENT_DEQUEUE : EVENT_ENQUEUE;
            span->link = db_look_up(&l->connections, &rows, P_CONNECTION);
        } else if (kind == KIND_OP) {
            add_operator(l, &rows, span);
        }
    }
    return rows.status;
}

static int load_host_calls(struct db_loader *l)
{
    struct rows rows;
    FOR_ROWS(l, rows, "CANN_API", "startNs,endNs,globalTid,name,?connectionId")
    db_add_span(l, &rows, KIND_RUNTIME, db_name_at(l, &l->strings, &rows, 3),
                db_thread_lane(l, rows_int(&rows, 2)))
        ->link = db_key_of(rows_int(&rows, 4));
    if (rows.status)
        return -1;

    FOR_ROWS(l, rows, "GC_RECORD", "?startNs,?endNs,?globalTid")
    db_add_span(l, &rows, KIND_OTHER, timeline_name(&l->t, STR("GC")), db_thread_lane(l, rows_int(&rows, 2)));
    return rows.status;
}

int db_load_host(struct db_loader *l)
{
    return load_steps(l) || load_connections(l) || load_stacks(l) || load_pytorch(l) || load_host_calls(l);
}
