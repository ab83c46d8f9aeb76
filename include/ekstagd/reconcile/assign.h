/* Takes the inventory's news: decides which groups exist and whose each resource is, and marks the groups concerned. */
#pragma once

#include "ekstagd/reconcile/cluster_groups.h"

/*
 * Afterwards the inventory has freed what is gone. `listed`: the types of which a listing has ended. `first_listing`:
 * no Auto Scaling group was known before.
 */
void assign_take_news(struct fleet *fleet, unsigned listed, bool first_listing);

/* Before a marked group is advanced: follows its description. False if that says it is gone; it is then freed. */
bool assign_check_group(struct fleet *fleet, struct group *group);

/* Once every group has been advanced: makes news of the snapshots whose wait for a node may be over. */
void assign_end_waits(struct fleet *fleet);

/* Applies the configuration in force to every group. */
void assign_configure(struct fleet *fleet);
