/* The node-template tags that cluster-autoscaler needs at zero nodes and cannot learn from EKS. */
#pragma once

#include "ekstagd/core/template.h"

/* Zero-initialise it. */
struct hints {
    struct tagset tags;     /* with their whole keys */
    struct strvec notes;    /* for people: which hints were not given, and why */
    const char *unreadable; /* static; why the user data could not be understood, or NULL */
};

/* Fills empty hints. `nodegroup` is NULL for a self-managed group, and `template` if the group names none. */
void hints_build(const char *group_name, const struct nodegroup *nodegroup, const struct template_facts *template,
                 struct hints *hints);

void hints_done(struct hints *hints);
