/* Whether every group of a target has been read and compared, so that a count over them can be believed. */
#pragma once

#include "ekstagd/reconcile/roster.h"

/* From the best to the worst. */
enum census {
    CENSUS_COMPLETE,
    CENSUS_WITH_GAPS, /* all that is missing has failed too often to be waited for */
    CENSUS_UNDER_WAY,
};

/* Only sources that were read at `since` or later count. With `rereads`, it asks for those that were not. */
enum census census_take(const struct rosters *rosters, double since, bool rereads);
