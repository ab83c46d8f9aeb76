/* One read of the running resources of many groups: instances and templates, then what is attached to the instances. */
#pragma once

#include "ekstagd/aws/ec2.h"
#include "ekstagd/aws/join.h"
#include "ekstagd/reconcile/group.h"

struct running_query;

struct group_list {
    VEC_FIELDS(struct group *);
};

/* Zero-initialise it. It covers the groups whose running_asked is set. */
struct running_read {
    struct target *target;
    double began;
    VEC(struct running_query *) queries;
    struct listing found[RESOURCE_TYPE_COUNT];
    struct error *errors[RESOURCE_TYPE_COUNT];
};

/* Three stages. The caller lets the join drain after each of the first two. */
void running_list_owners(struct running_read *read, struct target *target, const struct group_list *groups,
                         struct join *join);
void running_list_attachments(struct running_read *read, struct join *join);
void running_absorb(struct running_read *read, const struct group_list *groups);

/* Its calls must have ended or been cancelled. */
void running_read_done(struct running_read *read);
