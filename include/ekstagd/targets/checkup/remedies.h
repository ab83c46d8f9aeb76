/* What to do about a request that failed. Each is static. */
#pragma once

#include "ekstagd/state/finding.h"

#define REMEDY_GRANT "Give this identity the policy that \"ekstagd iam-policy\" prints for the same file."

const char *remedy_for_call(const struct finding *failure);
const char *remedy_for_credentials(const struct finding *failure, bool assumes_role);
const char *remedy_for_kubernetes(const struct finding *failure);
