/* Judges one Auto Scaling group's tags, whoever wrote them, as cluster-autoscaler would at zero nodes. */
#pragma once

#include "ekstagd/core/audit_input.h"
#include "ekstagd/core/flaw.h"

/* Fills an empty list, sorted by key. */
void audit_judge(const struct audit_input *input, struct flaws *flaws);
