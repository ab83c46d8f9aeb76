/* Compares a group's cached resources with its desired set, and says what follows. */
#pragma once

#include "ekstagd/reconcile/group.h"

/* Whether a write could be sent for it, if its group is confirmed. */
bool review_is_eligible(const struct resource *resource);

/*
 * Brings the group's state up to date, and logs what is new. Sets has_work on each resource, and says whether any has.
 * Tampering with a resource that has work is judged only once the group is confirmed.
 */
bool review_group(struct group *group);

/* On how many of its resources the marker is not as it should be, and could be written. */
size_t review_markers_to_write(const struct group *group);

/* What is pending, skipped or failing in the group. */
void review_findings(const struct group *group, finding_fn *visit, void *context);
