/* Whose a resource is, by the rule in docs/resources.md, and not with the product's code. */
#pragma once

#include "sim/cloud.h"

/* Whether it is prod's, and is not to be left alone. */
bool membership_holds(const struct sim_resource *resource, bool attached_volumes);

/* Whether it is a snapshot whose tags name no real cluster. */
bool membership_follows_volume(const struct sim_resource *resource);

/* Call it before anything happens that may take a resource out of its group. */
void membership_note_change(void);
