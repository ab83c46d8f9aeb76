/* What a checked configuration holds. config.h makes one. */
#pragma once

#include "ekstagd/core/policy.h"

/* One entry of `targets`. The top-level `region` and `clusters` become the only entry. */
struct target_config {
    struct strvec regions;  /* empty: the identity's default region */
    struct strvec clusters; /* names or globs; never empty; like `regions`, sorted and without repeats */
    char *profile, *role_arn, *external_id;
};

/* Owns all that it holds, and does not change once loaded. */
struct config {
    VEC(struct target_config) targets; /* never empty */
    char *owner;
    double interval, refresh; /* seconds */
    double eks_rate, autoscaling_rate, ec2_rate;
    struct strvec protected_keys;
    char *listen; /* HOST:PORT or [IPV6]:PORT; NULL is off */
    struct policy_rules rules;
};
