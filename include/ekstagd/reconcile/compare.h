/* Compares a group's cached resources with its desired set, and says what follows: work, findings and a state. */
#pragma once

#include "ekstagd/reconcile/group.h"

/*
 * Fills in the group's comparison, each part's counts and each member's work, and logs what is new. Work that was not
 * there before counts as learnt of at `learnt_at`. A resource is planned again only if something may have changed.
 */
void compare_group(struct group *group, double learnt_at);
