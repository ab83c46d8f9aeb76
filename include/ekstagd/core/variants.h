/*
 * A group's desired set differs from resource to resource where a mapped tag reads the resource, or a service takes
 * less than EC2 does. Resources for which those come out alike share one set.
 */
#pragma once

#include "ekstagd/core/desired.h"

struct variant {
    char *signature;
    struct desired desired;
};

/* Zero-initialise it. It holds for one build of the group's own set. */
struct variants {
    VEC_FIELDS(struct variant *); /* sorted by signature */
};

/* Borrowed for one call. `sources` are those of `common`, with the resource's own added. */
struct variant_request {
    const struct policy *policy;
    const struct protection *protection;
    const struct desired_sources *sources;
    const struct desired *common;
    bool is_running, launch_flagged_only; /* as for desired_for_running */
};

/* It stays until variants_done. */
const struct desired *variants_get(struct variants *variants, const struct variant_request *request);
void variants_done(struct variants *variants);
