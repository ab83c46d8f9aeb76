/* Runs one AWS operation to its end: every page, or an error. An operation without paging has one page. */
#pragma once

#include "ekstagd/aws/priority.h"
#include "ekstagd/base/error.h"

struct aws_operation;
struct channel;
struct pager;
struct ticket;

/*
 * Fires once, from the loop; the pager is gone by then. Exactly one of `result` and `error` is NULL. The callback may
 * TAKE parts of the result; the rest is freed when it returns.
 */
typedef void pager_done_fn(void *context, void *result, const struct error *error);

/*
 * `arguments` and `result` have the types that the operation's header names; the arguments are borrowed until the end.
 *
 * A read is retried by error code. A write is retried only when it was turned away unprocessed, and only in its first
 * two seconds: what to do after any other failure is for the caller to decide, from a fresh read. A write that
 * has to wait over five seconds for credentials fails unsent.
 */
struct pager *pager_start(struct channel *channel, const struct aws_operation *operation, const void *arguments,
                          enum aws_priority priority, pager_done_fn *done, void *context);

/* The same for a write that was planned once `turn` had been granted by the channel's limiter. It goes at once. */
struct pager *pager_start_in_turn(struct channel *channel, const struct aws_operation *operation, const void *arguments,
                                  struct ticket *turn, pager_done_fn *done, void *context);

/* `thin` gets the pager's context and the result after each page but the last. It may free what is not needed. */
void pager_thin_with(struct pager *pager, void (*thin)(void *context, void *result));

/* Synchronous: `done` will not fire. Takes NULL. */
void pager_cancel(struct pager *pager);
