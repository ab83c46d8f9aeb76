/* The statements that the work on some clusters needs. They mirror the calls of reconcile/. */
#pragma once

#include "ekstagd/config/config.h"
#include "ekstagd/core/statement.h"

struct iam_options {
    bool read_only, for_purge;
    const char *(*partition_of)(const char *region);
};

struct iam_scope {
    const struct config *config;
    const struct iam_options *options;
    const struct strvec *regions; /* empty: any */
    const char *account;          /* "*": any */
    const char *clusters;         /* a name or a glob */
};

void iam_grant(const struct iam_scope *scope, struct statements *statements);

/* After the last grant: denies the keys that are never written, if any write has been granted. */
void iam_deny(const struct config *config, struct statements *statements);
