/* The calls that list and tag each type of resource. */
#pragma once

#include "ekstagd/aws/operation.h"
#include "ekstagd/core/kinds.h"

#define MOST_IDS_PER_WRITE 500 /* of a type that is not written alone */

struct tag_api {
    /* Takes a struct listing_filter and gives a struct listed_set. NULL if the type can only be read by id. */
    const struct aws_operation *list;
    const char *id_filter; /* that takes its ids, or its parents' if it is found by parent; NULL if there is none */
    size_t ids_per_read;

    const struct aws_operation *set, *remove; /* both take a struct tag_write */
    const struct aws_operation *read_tags;    /* takes ids, where `list` gives no tags or there is none */
    const char *own_id_filter;                /* where `id_filter` takes its parents' ids */
};

const struct tag_api *tag_api(enum resource_type type);
