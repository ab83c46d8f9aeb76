/* The labels and taints that one start of the kubelet is given. What is not a valid literal is left out. */
#pragma once

#include "ekstagd/core/nodegroup.h"

/* Stands in the text for whatever a shell would expand. No label or taint can hold it. */
#define EXPANSION '\1'

#define KUBELET_ITEM_LIMIT 256 /* of labels, and of taints; any more are left out */

/* Zero-initialise it. */
struct kubelet {
    struct tagset labels;
    struct taints taints;
    bool incomplete; /* something was left out */
};

void kubelet_add_label(struct kubelet *kubelet, const char *key, const char *value);
void kubelet_add_taint(struct kubelet *kubelet, const char *key, const char *value, const char *effect);

/* Applies a command line, split as systemd splits a variable. --register-with-taints replaces any earlier taints. */
void kubelet_apply_flags(struct kubelet *kubelet, const char *flags);

/* Keeps only what `other` has too. */
void kubelet_intersect(struct kubelet *kubelet, const struct kubelet *other);

void kubelet_done(struct kubelet *kubelet);
