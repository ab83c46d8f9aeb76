/* Inputs for the planner, drawn at random, and the laws that it must obey for each. */
#pragma once

#include "ekstagd/core/plan.h"

#include <stdint.h>

#define CASE_OWNER "main"
#define CASE_MARKER MARKER_KEY_PREFIX CASE_OWNER
#define CASE_EARLIER_MARKER MARKER_KEY_PREFIX "early"
#define CASE_LATER_MARKER MARKER_KEY_PREFIX "main-2"

/* Choices come from the bytes while they last, so that a fuzzer can steer them, and then from the seed. */
struct choices {
    uint64_t seed;
    const uint8_t *bytes;
    size_t length;
};

/* From 0 to count - 1. */
size_t choose(struct choices *choices, size_t count);

/* What one source says about one key. */
struct wish {
    enum source source;
    const char *key, *value;
    enum taint_effect effect;
};

/* Its strings are static, but for those in the tag sets. */
struct planning_case {
    VEC(struct wish) wishes;
    bool launch[SOURCE_COUNT];
    struct tagset in_place, inherited;
    struct holds holds;
    struct strvec protected_keys;
    bool self_managed;
    enum on_conflict on_conflict;
    enum plan_goal goal;
};

void planning_case_draw(struct choices *choices, struct planning_case *drawn);
struct protection planning_case_protection(const struct planning_case *drawn);
void planning_case_desire(const struct planning_case *drawn, struct desired *desired);

/* Reorders every list, which must change nothing. */
void planning_case_shuffle(struct choices *choices, struct planning_case *drawn);
void planning_case_done(struct planning_case *drawn);

/* Plans and writes until nothing is left, and aborts if a law is broken. */
void planning_check_laws(struct choices *choices, struct planning_case *drawn);
