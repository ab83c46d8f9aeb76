/* The configuration that `report` reads with, and that its IAM policy is made from. */
#pragma once

#include "ekstagd/config/settings.h"

/* A shallow copy whose rules, which are static, reach every billed type and give no tag. It needs no freeing. */
struct config config_for_report(const struct config *config);
