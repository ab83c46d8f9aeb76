/* The arguments and the result of every read of resources that carry tags. */
#pragma once

#include "ekstagd/core/footprint.h"
#include "ekstagd/core/nodegroup.h"

#define FILTER_VALUES_PER_CALL 200
#define TAG_FILTER_PREFIX "tag:"
#define TAG_KEY_FILTER "tag-key"

/* With no values it takes the whole region. They are patterns to EC2, so a reply may hold more than was meant. */
struct listing_filter {
    const char *name; /* NULL where the operation takes ids as they are */
    struct strvec values;
    bool small_pages; /* a full one has passed the limit on replies */
};

struct listed {
    char *id;
    struct tagset tags;
    char *parent_id;               /* NULL if the reply does not say */
    char *restored_from;           /* a volume's snapshot, which may be its image's; may be NULL */
    struct strvec attached;        /* an instance's own parts; a volume's instances, but for its parent */
    struct template_ref *template; /* that an Auto Scaling group launches; NULL for the other types */
    double launched_at;            /* of an instance, by the wall clock; 0 if the reply does not say */
    struct footprint footprint;
    bool managed; /* an AWS service made it */
    bool deleting;
    bool ends_with_node; /* in a listing of persistent volumes: it is none, but a node's disk */
};

struct listed_set {
    VEC_FIELDS(struct listed);
    char *account; /* if an ARN has shown it */

    /* For the caller; see pager_thin_with. */
    unsigned thinned;
    struct strvec unchanged;
};

void listed_done(struct listed *listed);

/* Takes a struct listed_set, as an operation's result_done. */
void listed_set_done(void *result);
