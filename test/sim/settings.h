/* The operator's wishes: as a configuration for the product, and as the tags that should follow from it. */
#pragma once

#include "ekstagd/config/config.h"
#include "sim/cloud.h"

#define AUTOSCALING_RATE 5

struct settings {
    /* Fixed for a run. */
    unsigned interval, refresh;
    bool running, upsert_only, cluster_glob;
    enum on_conflict on_conflict;

    /* Changed by reloads. */
    bool labels, taints, tags, cluster_tags;
    bool launch_tags, prefix_cluster_tags, self_managed_rule;
    enum value extra;
};

extern struct settings settings;

struct config *settings_to_config(void);

/* Works out the tags on its own, sharing no code with the product. The marker is left empty. */
struct tags settings_want(const struct sim_group *group, enum thing_type type);
