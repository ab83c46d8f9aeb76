/* One write call: a step, and the resources that all need it. */
#pragma once

#include "ekstagd/aws/join.h"
#include "ekstagd/reconcile/resource.h"

struct batch;
struct target;

/* An empty batch for resources like `first`. Copies the step. */
struct batch *batch_new(struct target *target, const struct resource *first, const struct step *step);

/* Takes NULL. Its call must have ended or been cancelled. */
void batch_free(struct batch *batch);

/* Whether there is room, and the resource is of the right type and cohort. */
bool batch_may_take(const struct batch *batch, const struct resource *resource);

/* Does nothing if `step` is not the batch's. */
void batch_add(struct batch *batch, struct resource *resource, const struct step *step);

/* When the call ends, the resources' caches, the log and the counters follow. */
void batch_send(struct batch *batch, struct join *join);
