/* The Load Balancer Controller removes the tags that it did not set. This says how to stop it. */
#pragma once

#include "ekstagd/reconcile/group.h"

/* After the resource has been judged for tampering. It logs once for a group, and again if the keys change. */
void stripping_check(struct group *group, const struct resource *resource);
