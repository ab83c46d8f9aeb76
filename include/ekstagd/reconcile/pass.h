/*
 * A pass takes the groups that wait for it, reads again the tags that have grown stale, many groups a call, and writes.
 * When it ends, it takes those that have come since. A group is in one pass at most.
 */
#pragma once

#include "ekstagd/reconcile/group.h"

struct pass *pass_new(struct target *target);
void pass_free(struct pass *pass);

void pass_enqueue(struct pass *pass, struct group *group);

/* Takes the group out, whether it waits or is under way. */
void pass_drop(struct group *group);

size_t pass_waiting(const struct pass *pass);

/* Begins, if it is not under way and groups wait. If `more_coming`, it first gives them a moment to arrive. */
void pass_begin(struct pass *pass, bool more_coming);
