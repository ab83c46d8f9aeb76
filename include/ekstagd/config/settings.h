/* What a checked configuration holds. config.h makes one. */
#pragma once

#include "ekstagd/config/queue_url.h"
#include "ekstagd/core/policy.h"
#include "ekstagd/core/removal_limit.h"
#include "ekstagd/core/services.h"

#define DEFAULT_OWNER "default"

/* The lists are sorted and without repeats. */
struct organization_config {
    char *role_name; /* after its path, if it has one; NULL if the target is not an organization */
    struct strvec units, exclude_accounts;
    double refresh;
};

/* One entry of `targets`. The top-level `region` and `clusters` become the only entry. */
struct target_config {
    struct strvec regions;          /* empty: the identity's default region */
    struct strvec clusters;         /* names or globs; never empty; like `regions`, sorted and without repeats */
    struct strvec exclude_clusters; /* its own and the top level's */
    char *profile, *role_arn, *external_id;
    struct organization_config organization;
};

/* Owns all that it holds, and does not change once loaded. */
struct config {
    VEC(struct target_config) targets; /* never empty */
    char *owner;
    double interval, refresh;    /* seconds */
    double rates[SERVICE_COUNT]; /* requests a second */
    struct strvec protected_keys;
    struct removal_limit max_removals;
    bool names_max_removals; /* the file or an override does, if only as "none" */
    struct strvec approve;   /* tokens */
    struct strvec paused;    /* globs of clusters; "*" alone for `true` */
    char *listen;            /* HOST:PORT or [IPV6]:PORT; NULL is off */
    struct queue_url queue;
    struct policy_rules rules;
    bool tag_policy;
    bool managed_only; /* flags cannot ask for another kind's tags, so without a file those stay as they are */
};
