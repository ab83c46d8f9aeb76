/* max_removals: how many pairs of group and key one account and region may lose at once. */
#pragma once

#include "ekstagd/base/buf.h"

#include <stdbool.h>

/* A share never holds this many or fewer, and with no limit they bring no warning. */
#define FEW_REMOVALS 10

struct removal_limit {
    enum {
        LIMIT_NONE,
        LIMIT_COUNT,
        LIMIT_PERCENT
    } form;
    size_t amount;
};

/* The most that are let through, where `owned` pairs are ours. SIZE_MAX with no limit. */
size_t removal_limit_allows(struct removal_limit limit, size_t owned);

/* Appends "none", "25" or "20%". */
void removal_limit_print(struct removal_limit limit, struct buf *out);
