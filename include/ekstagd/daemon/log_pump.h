/* Keeps the daemon from waiting for its log: what the reader has not taken is written from the loop. */
#pragma once

#include "ekstagd/io/loop.h"

struct log_pump;

struct log_pump *log_pump_new(struct loop *loop);

/* Flushes the log first, which takes a few seconds at most. */
void log_pump_free(struct log_pump *pump);
