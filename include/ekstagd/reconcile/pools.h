/* Finds a cluster's Auto Mode pools, which only the tags of their instances and launch templates reveal. */
#pragma once

#include "ekstagd/aws/ec2.h"
#include "ekstagd/core/policy.h"
#include "ekstagd/reconcile/reading.h"

struct cluster;

struct pools {
    struct listing_filter filter;
    struct reading by_instances, by_templates;
    struct listing *instances, *templates; /* what those found, until a pass takes it and so saves a read */
};

void pools_init(struct cluster *cluster);

/* Starts or stops the search, as the configuration in force asks. */
void pools_configure(struct cluster *cluster);

/* Whether a listing of this type, instances or launch templates, has just come in and has not been taken. */
bool pools_have_listing(const struct pools *pools, enum resource_type type);

/* Moves that listing to the end of `into`, and gives the time at which it began. */
double pools_take_listing(struct pools *pools, enum resource_type type, struct listing *into);

void pools_done(struct pools *pools);
