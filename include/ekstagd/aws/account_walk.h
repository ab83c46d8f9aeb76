/* Lists the active accounts of an organization, or of some units and their descendants: all of them, or an error. */
#pragma once

#include "ekstagd/aws/client.h"

struct account_walk;

/*
 * Fires once, from the loop; the walk is gone by then. Exactly one of `accounts` and `error` is NULL. The accounts are
 * sorted and without repeats, and the callback may TAKE them.
 */
typedef void account_walk_done_fn(void *context, struct strvec *accounts, const struct error *error);

/* Borrows the client, and copies the units. With none, it is the whole organization. */
struct account_walk *account_walk_start(struct aws_client *client, const struct strvec *units,
                                        account_walk_done_fn *done, void *context);

/* Synchronous: `done` will not fire. Takes NULL. */
void account_walk_cancel(struct account_walk *walk);
