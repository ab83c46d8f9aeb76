/* Counting requests. */
#pragma once

#include "ekstagd/aws/client.h"
#include "ekstagd/aws/operation.h"

void aws_stats_count(struct aws_stats *stats, const struct aws_operation *operation, const char *code);
