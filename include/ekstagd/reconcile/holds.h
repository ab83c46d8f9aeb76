/* The changes to one resource that must wait for a retry or a read. Those that wait for the limit are in losses/. */
#pragma once

#include "ekstagd/reconcile/group.h"

/* `is_partial`: some source of the desired set is unread. */
void holds_add(const struct group *group, const struct resource *resource, const struct desired *desired,
               bool is_partial, struct holds *holds);
