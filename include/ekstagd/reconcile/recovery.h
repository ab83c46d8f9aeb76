/*
 * What follows a write. A call that AWS rejects is narrowed down, so that one bad tag or resource costs no other: first
 * the marker goes alone, which tells the two apart, and then the tags or the resources are halved.
 */
#pragma once

#include "ekstagd/reconcile/resource.h"

struct target;

void recovery_after_success(struct resource *resource, const struct step *step);

/* `resources` shared the call; some of them may be NULL. */
void recovery_after_failure(struct target *target, struct resource *const *resources, size_t count,
                            const struct step *step, const struct error *error);

/* Drops the refusals and the failure that no longer stand in the way of anything in `plan`. */
void recovery_prune(struct resource *resource, const struct plan *plan);

void recovery_forget_all(struct resource *resource);
