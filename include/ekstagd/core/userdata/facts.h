/* What a launch template's user data tells the kubelet. User data may hold secrets, so nothing else of it is kept. */
#pragma once

#include "ekstagd/core/nodegroup.h"

#define USERDATA_SIZE_LIMIT ((size_t)256 << 10) /* of the input, and again of all that gzip expands to */

enum os_family {
    OS_UNKNOWN,
    OS_LINUX, /* other than Bottlerocket */
    OS_BOTTLEROCKET,
    OS_WINDOWS,
};

/* Zero-initialise it. Keys and values are valid in Kubernetes. */
struct userdata {
    struct tagset labels;
    struct taints taints;   /* every effect is known, and no value is NULL; a key may repeat */
    enum os_family family;  /* that the format is meant for */
    bool incomplete;        /* it may set more labels or taints than these, in ways that are not literal */
    bool changes_storage;   /* it moves the kubelet's directory, or changes what is reserved there */
    const char *unreadable; /* static; why it could not be understood. All the rest is then empty */
};

void userdata_done(struct userdata *userdata);
