/* Taints that an agent takes off once the node is ready. An imagined node that has one is fit for no ordinary pod. */
#pragma once

#include "ekstagd/base/vec.h"

/* The key is well known as one, or matches `globs`, which may be NULL. */
bool taint_is_startup(const char *key, const struct strvec *globs);

/* Those of them that the autoscaler takes off its imagined nodes without being told. */
bool taint_is_ignored_by_autoscaler(const char *key);
