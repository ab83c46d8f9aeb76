/* What matters in one version of a launch template. The user data itself is never kept. */
#pragma once

#include "ekstagd/core/nodegroup.h"

struct template_facts {
    bool metadata_tags; /* instances show their tags in their metadata */
};

void template_facts_done(struct template_facts *facts);
