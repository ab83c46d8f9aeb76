/* Which namespace a resource of the cluster serves. A snapshot has its volume's. */
#pragma once

#include "ekstagd/reconcile/cluster_groups.h"

/* Brings that part of its `role` up to date, for the group that it is to be in; which may be NULL. */
void namespace_settle(struct fleet *fleet, struct resource *resource, const struct group *group);
