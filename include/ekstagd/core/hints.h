/* The node-template tags that cluster-autoscaler needs at zero nodes and cannot learn from EKS. */
#pragma once

#include "ekstagd/core/tagset.h"

/* Zero-initialise it. */
struct hints {
    struct tagset tags;     /* with their whole keys */
    struct strvec notes;    /* for people: which hints were not given, and why */
    const char *unreadable; /* static; why the user data could not be understood, or NULL */
};
