/* What a reconciler is asked to do, beyond the configuration, and whom it tells. */
#pragma once

#include "ekstagd/state/delays.h"
#include "ekstagd/state/finding.h"

#include <stdint.h>

struct reconciler_mode {
    bool dry_run;
    bool purge, keep_tags;
    const char *only_cluster, *only_group; /* narrow the scope, if not NULL */
};

/* The callbacks may be NULL. They fire from the loop, and must not free the reconciler. */
struct reconciler_options {
    bool once; /* read and write each thing once, then call `finished` */
    struct reconciler_mode mode;
    void *context;
    finding_fn *written;                                                           /* each change on each resource */
    void (*drifted)(void *context, const struct finding *drift, size_t resources); /* it has begun, or changed */
    void (*finished)(void *context);
    void (*unusable)(void *context, const struct error *error); /* the first configuration can never work */
};

struct write_counts {
    uint64_t changes[ACTION_COUNT];
    uint64_t markers;
    struct delays delays;
};
