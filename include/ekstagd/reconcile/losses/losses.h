/* Which changes of a group max_removals counts, and which of those must wait. */
#pragma once

#include "ekstagd/reconcile/group.h"

/* Whether the operator has plainly asked for the key's removal, so that it is no loss. */
bool losses_is_asked_for(const struct group *group, const char *key, bool was_hinted);

/* Whether it counts, cleared or not. */
bool losses_count(const struct group *group, const struct resource *resource, const struct change *change);

/* SKIP_NONE if it may be made. */
enum skip_reason losses_wait(const struct group *group, const struct resource *resource, const struct change *change);

/* The name under which the loss limit holds a key. The caller frees it. */
char *losses_name(const struct cluster *cluster, const char *key);

/* A comparison calls these in turn. The first says whether the plans that lose something must be made again. */
bool losses_begin_round(struct group *group, double learnt_at);
void losses_note(struct group *group, struct resource *resource, const struct plan *unheld);
void losses_end_round(struct group *group, size_t count, bool differs);
