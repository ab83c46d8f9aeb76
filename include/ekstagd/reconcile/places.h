/* One target for each account and region, however many routes lead there. */
#pragma once

#include "ekstagd/reconcile/route.h"

/* Gives one route to each place a target, with the scope of them all. Only what has changed is configured again. */
void places_arrange(struct route *const *routes, size_t count, bool config_changed);
