/* The result of doctor. The checks must be sorted. */
#pragma once

#include "ekstagd/state/check.h"

void checks_print_text(const struct checks *checks, struct buf *out);
void checks_print_json(const struct checks *checks, struct buf *out);
