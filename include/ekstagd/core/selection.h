/* The part of the scope that --only names. */
#pragma once

#include "ekstagd/base/error.h"
#include "ekstagd/base/vec.h"

enum selection_level {
    SELECT_ACCOUNT,
    SELECT_REGION,
    SELECT_CLUSTER,
    SELECT_GROUP,
    SELECT_LEVEL_COUNT,
};

struct selector {
    char *globs[SELECT_LEVEL_COUNT];
};

/* Zero-initialise it. It owns its selectors. With none, it admits everything. */
struct selection {
    VEC_FIELDS(struct selector);
};

/* Adds ACCOUNT/REGION/CLUSTER[/GROUP]. A group's name may itself have slashes. */
MUST_USE bool selection_add(struct selection *selection, const char *text, struct error *error);

/* A NULL name stands for any, so this also says whether an account, a region or a cluster is worth reading. */
bool selection_admits(const struct selection *selection, const char *account, const char *region, const char *cluster,
                      const char *group);

/* Whether it can be judged only once the account is known. */
bool selection_names_accounts(const struct selection *selection);

void selection_done(struct selection *selection);
