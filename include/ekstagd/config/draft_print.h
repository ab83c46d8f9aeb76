/* A draft as a commented file. */
#pragma once

#include "ekstagd/config/draft.h"

void draft_print(const struct draft *draft, struct buf *out);
