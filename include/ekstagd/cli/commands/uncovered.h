/* What the file that `init` drafts will leave undone, judged by a plan of it. */
#pragma once

#include "ekstagd/core/standing.h"
#include "ekstagd/targets/reconciler.h"

#define UNCOVERED_EVENT "init.uncovered"

/* A billed resource that lacks some of the keys. */
struct lack {
    char *id, *cluster, *description;
    bool is_blank; /* it has one of those keys, with no value */
    bool is_full;  /* or no room for one */
    enum resource_type type;
    enum standing standing;
    uint64_t keys; /* by their index */
};

/* Its owner sets `keys`, which it borrows, and zeroes the others. */
struct uncovered {
    const struct strvec *keys;
    VEC(struct lack) lacks;
    size_t strays; /* that lack some too, and are no cluster's */
    char *first_stray;
};

/* From the pass that surveys. */
void uncovered_note(struct uncovered *uncovered, const struct bill_entry *entry);

/* From a dry pass under the drafted file. Each thing that stays is one warning. */
void uncovered_log(struct uncovered *uncovered, const struct reconciler *reconciler);
void uncovered_done(struct uncovered *uncovered);
