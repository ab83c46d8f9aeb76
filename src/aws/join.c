#include "ekstagd/aws/join.h"

#include <sys/queue.h>

struct member {
    struct join *join;
    struct pager *pager;
    pager_done_fn *done;
    void *context;
    LIST_ENTRY(member) link;
};

struct join {
    struct timer *timer;
    LIST_HEAD(, member) members;
    bool waiting;
    join_done_fn *done;
    void *context;
};

static void on_timer(void *context)
{
    struct join *join = context;
    if (LIST_EMPTY(&join->members) && TAKE(join->waiting))
        join->done(join->context);
}

struct join *join_new(struct loop *loop, join_done_fn *done, void *context)
{
    struct join *join = NEW(struct join);
    *join = (struct join){.timer = loop_timer_new(loop, on_timer, join), .done = done, .context = context};
    return join;
}

static void on_member_done(void *context, void *result, const struct error *error)
{
    AUTO_FREE struct member *member = context;
    struct join *join = member->join;
    LIST_REMOVE(member, link);
    if (join->waiting && LIST_EMPTY(&join->members))
        loop_timer_start(join->timer, 0);
    member->done(member->context, result, error);
}

void join_add(struct join *join, struct channel *channel, const struct aws_operation *operation, const void *arguments,
              enum aws_priority priority, pager_done_fn *done, void *context)
{
    struct member *member = NEW(struct member);
    *member = (struct member){.join = join, .done = done, .context = context};
    member->pager = pager_start(channel, operation, arguments, priority, on_member_done, member);
    LIST_INSERT_HEAD(&join->members, member, link);
}

void join_wait(struct join *join)
{
    join->waiting = true;
    loop_timer_start(join->timer, 0);
}

void join_free(struct join *join)
{
    if (!join)
        return;
    for (struct member *member = LIST_FIRST(&join->members), *next; member; member = next) {
        next = LIST_NEXT(member, link);
        pager_cancel(member->pager);
        free(member);
    }
    loop_timer_free(join->timer);
    free(join);
}
