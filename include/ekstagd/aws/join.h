/* Waits for any number of operations. */
#pragma once

#include "ekstagd/aws/pager.h"
#include "ekstagd/io/loop.h"

struct join;

typedef void join_done_fn(void *context);

struct join *join_new(struct loop *loop, join_done_fn *done, void *context);

/* As pager_start. `done` may add further operations; it must not free the join. */
void join_add(struct join *join, struct channel *channel, const struct aws_operation *operation, const void *arguments,
              enum aws_priority priority, pager_done_fn *done, void *context);

/*
 * Fires the join's callback once, from the loop, when nothing is outstanding, even if nothing was added. That callback
 * may use the join again, or free it.
 */
void join_wait(struct join *join);

/* Cancels whatever is outstanding. Takes NULL. */
void join_free(struct join *join);
