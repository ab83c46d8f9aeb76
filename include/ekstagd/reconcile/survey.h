/* Reads the tags in place: every Auto Scaling group of a target, once per `interval`. */
#pragma once

#include "ekstagd/aws/autoscaling.h"
#include "ekstagd/reconcile/target.h"

/* Lists them now. A timer_fn, whose context is the target. */
void survey_start(void *context);

/* Takes in a read that began at `began` and asked for `names`, or for all if that is NULL. It may free groups. */
void survey_absorb(struct target *target, struct asg_list *list, const struct strvec *names, double began);
