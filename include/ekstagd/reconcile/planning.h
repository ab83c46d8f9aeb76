/* Asks the planner about one resource of a group, with all that must wait held back. */
#pragma once

#include "ekstagd/reconcile/group.h"

/* Whether there is a desired set to compare it with, and it is not being deleted. */
bool planning_is_possible(const struct group *group, const struct resource *resource);

/* In the first, a key that follows one whose change is held is undecided. The second is as if there were no limit. */
const struct desired *planning_desired(const struct group *group, const struct resource *resource);
const struct desired *planning_desired_unheld(const struct group *group, const struct resource *resource);

/* Frees the desired sets of single resources, if most have outlived theirs. No plan may be in use. */
void planning_forget_unused(struct group *group);

/* The plan borrows from both. */
void planning_make(const struct group *group, const struct resource *resource, struct plan *plan);

/* The same in two halves, between which the losses can be counted. The second holds back those that must wait. */
void planning_make_unheld(const struct group *group, const struct resource *resource, struct plan *plan);
void planning_hold_losses(const struct group *group, const struct resource *resource, struct plan *plan);

/* Whether a key that is skipped for this reason may yet change: it waits for a read, or for the limit on losses. */
bool planning_is_a_wait(enum skip_reason reason);

/* Never 0. Equal for plans that make the same changes, under the same limits. */
unsigned planning_digest(const struct plan *plan, struct step_limits limits);

/* Whether it may give its Auto Scaling groups a tag with the launch flag. */
bool planning_has_launch_tags(const struct group *group);
