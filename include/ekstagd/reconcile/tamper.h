/*
 * Changes that others make to our tags. A key that is changed back three times in ten minutes is contested: it is
 * repaired at growing intervals, up to an hour, until it has stayed for an hour.
 */
#pragma once

#include "ekstagd/reconcile/resource.h"

/* Notes each of our tags, and our marker, that a new read shows changed or gone. */
void tamper_suspect(struct resource *resource, const struct tagset *read, const char *owner);

/* Confirms the suspicions that `plan` would undo, and drops the others. True if that changes what must wait. */
bool tamper_judge(struct resource *resource, const struct fleet *fleet, const struct plan *plan);

void tamper_note_repair(struct resource *resource, const struct step *step);

/* NULL if nothing is known against the key. */
const struct tampering *tamper_find(const struct resource *resource, const char *key);

/* Takes NULL. */
bool tamper_delays_repair(const struct tampering *tampering, double now);

void tamper_forget_all(struct resource *resource);
