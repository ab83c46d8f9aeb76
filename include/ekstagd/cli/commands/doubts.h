/* What `init` has seen that only a person can settle. Each is one warning. */
#pragma once

#include "ekstagd/config/draft.h"
#include "ekstagd/targets/reconciler.h"

/* About the keys and values in use. */
void doubts_log(const struct draft *draft);

/* From a dry pass under the drafted file: the teams that would get the cluster's cost centre. */
void doubts_log_teams(const struct draft *draft, const struct reconciler *reconciler);
