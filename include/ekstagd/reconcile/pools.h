/* Finds a cluster's Auto Mode pools, which only the tags of their instances and launch templates reveal. */
#pragma once

#include "ekstagd/aws/ec2.h"
#include "ekstagd/core/policy.h"
#include "ekstagd/reconcile/reading.h"

struct cluster;

struct pools {
    struct ec2_filter filter;
    struct reading by_instances, by_templates;
};

/* The `running` types that some Auto Mode pool of the cluster may have. With none, EC2 is not asked. */
unsigned pools_running(const struct policy_rules *rules, const char *cluster);

void pools_init(struct cluster *cluster);

/* Starts or stops the search, as the configuration in force asks. */
void pools_configure(struct cluster *cluster);
void pools_done(struct pools *pools);
