/* Shows every billed resource that a route's target knows, and what it could not read. */
#pragma once

#include "ekstagd/reconcile/route.h"
#include "ekstagd/state/bill_entry.h"

void bill_take(const struct route *route, const struct bill_sink *sink);
