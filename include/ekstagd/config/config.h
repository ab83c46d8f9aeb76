/* The checked configuration: a YAML file, if one is named, under the flags and variables. */
#pragma once

#include "ekstagd/base/error.h"
#include "ekstagd/core/policy.h"

#define CONFIG_SIZE_LIMIT ((size_t)1 << 20)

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

/* A setting from the command line or the environment. Both strings are borrowed. */
struct override {
    const char *value;  /* NULL when not given */
    const char *origin; /* the flag's or the variable's name, for messages */
};

struct overrides {
    struct override file, region, profile, propagate, label_prefix, taint_prefix, owner, interval, refresh, listen;
    struct strvec clusters;
    const char *clusters_origin;
};

/* Checks the overrides alone, so that bad usage can be told from a bad file. */
MUST_USE bool overrides_check(const struct overrides *overrides, struct error *error);

/* Appends the file's content, within the size limit. */
MUST_USE bool config_read_file(const char *path, struct buf *content, struct error *error);

/* `content` is that of overrides->file, or NULL when no file is named. Gives NULL on error. */
struct config *config_parse(const struct buf *content, const struct overrides *overrides, struct error *error);

/* Takes NULL. */
void config_free(struct config *config);
