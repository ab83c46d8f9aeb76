/* The arguments of every tag write, in Auto Scaling and in EC2. */
#pragma once

#include "ekstagd/core/tagset.h"

/* Never empty: EC2 takes a deletion without tags to mean all of them. */
struct tag_write {
    const struct strvec *resources; /* Auto Scaling takes exactly one */
    const struct tag *tags;         /* sent in this order; a deletion sends only the keys */
    size_t tag_count;
};
