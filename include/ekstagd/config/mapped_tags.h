/* Reading the mapped_tags of `defaults` or of a rule. */
#pragma once

#include "ekstagd/config/tree.h"
#include "ekstagd/core/policy.h"

/* `map` is the layer's own node. */
MUST_USE bool mapped_tags_read(const struct node *map, struct policy_layer *layer, struct error *error);
