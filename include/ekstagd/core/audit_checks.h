/* The two halves of audit.h, and what they share. */
#pragma once

#include "ekstagd/core/audit.h"
#include "ekstagd/core/autoscaler.h"

#define OS_LABEL "kubernetes.io/os"
#define NODEGROUP_LABEL "eks.amazonaws.com/nodegroup"
#define CAPACITY_LABEL "eks.amazonaws.com/capacityType"

/* What is wrong with the tags that are there, and which are missing. */
void audit_tags_present(const struct audit_input *input, struct flaws *flaws);
void audit_tags_missing(const struct audit_input *input, struct flaws *flaws);

/* Copies the tag, and takes the message and the fix. */
void flaws_add(struct flaws *flaws, enum flaw_reason reason, const struct tag *tag, char *message, char *fix);

/* Whether the autoscaler is older than release 1.`minor`. */
bool audit_predates(const struct audit_input *input, unsigned minor);

/* The value that the group's real nodes have for a label; NULL if it is not known. */
const char *audit_real_label(const struct audit_input *input, const char *name);

/* The taints of the node group, and then those of the user data; NULL past the last. */
const struct taint *audit_real_taint(const struct audit_input *input, size_t index);

/* The strongest of those with this key, or NULL. */
const struct taint *audit_strongest_taint(const struct audit_input *input, const char *key);

/* A taint tag's value. The caller frees it. */
char *audit_taint_value(const struct taint *taint);
