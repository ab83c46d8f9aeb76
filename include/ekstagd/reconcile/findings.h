/* What there is to say of a group: what is pending, skipped or failing, by what is cached. */
#pragma once

#include "ekstagd/reconcile/group.h"

struct finding_sink {
    finding_fn *visit;
    void *context;
};

/* Those that concern no one resource. */
void findings_of_group(const struct finding_sink *sink, const struct group *group);
void findings_of_resource(const struct finding_sink *sink, const struct group *group, const struct resource *resource,
                          const struct plan *plan);

/* Both of the above, from plans that it makes itself. */
void findings_of_all(const struct finding_sink *sink, const struct group *group);
