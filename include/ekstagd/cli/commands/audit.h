/* From a group, as the reconciler shows it, to what the audit judges. */
#pragma once

#include "ekstagd/autoscaler/audit_input.h"
#include "ekstagd/targets/status.h"

/* Whether it is an Auto Scaling group that is there to stay. */
bool audit_applies(const struct group_view *group, const struct resource_view *resource);

/* It borrows from all three. */
struct audit_input audit_input_of(const struct group_view *group, const struct resource_view *asg,
                                  const struct policy *policy);
