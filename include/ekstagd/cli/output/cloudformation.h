/* The CloudFormation template of the role in each member account. */
#pragma once

#include "ekstagd/iam/policy.h"

#include <jansson.h>

/* The first of the policies is the role's inline one, and the rest are managed. */
json_t *cloudformation_template(const struct iam_member_role *role, const json_t *policies);
