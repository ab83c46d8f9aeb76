/* Which tags may be written at all. */
#pragma once

#include "ekstagd/core/policy.h"
#include "ekstagd/core/tagset.h"

#define PAUSE_KEY "ekstagd:pause"

struct protection {
    const struct strvec *globs; /* protected_keys */
    const char *cluster;
    bool self_managed; /* nobody else sets the autoscaler's discovery tags there */
    bool controlled;   /* the keys that controllers go by are reserved too */
};

/* k8s.io/cluster-autoscaler/enabled and k8s.io/cluster-autoscaler/<cluster>, for any cluster. */
bool key_is_discovery(const char *key);

/* The key is AWS's, EKS's, a controller's or our own bookkeeping, so no marker can make it ours. */
bool key_is_reserved(const struct protection *protection, const char *key);

/* Reserved, or named by the operator. */
bool key_is_protected(const struct protection *protection, const char *key);

/* A node-template label that would send the autoscaler to the wrong node group. */
bool key_misleads_autoscaler(const char *key);

/* Instances whose tags show in their metadata fail to launch with any other key. */
bool key_suits_instance_metadata(const char *key);

/* At most `limit` characters, each of which XML can carry. */
bool tag_text_is_valid(const char *text, size_t limit);

/* Beyond ASCII it is left to the service to say what a letter is. */
bool tag_suits_charset(const char *key, const char *value, enum charset charset);

bool tags_ask_for_pause(const struct tagset *tags);
