/* The launch template versions that groups use. A numbered one is read once; the others once per `refresh`. */
#pragma once

#include "ekstagd/core/template.h"
#include "ekstagd/reconcile/reading.h"

struct group;

struct template
{
    struct template_ref ref;
    struct reading reading;
    struct template_facts facts;
    VEC(struct group *) users; /* it is freed with the last one */
};

/* Points group->template at the version that `ref` names; at nothing if it is NULL or names none. */
void template_attach(struct group *group, const struct template_ref *ref);

/* As reading_state, and starts the read if one is wanted. */
enum reading_state template_gather(struct template *template, double since);
