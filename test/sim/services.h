/* The reads of EKS, Auto Scaling, EC2 and a container credential endpoint, answered from the simulated account. */
#pragma once

#include "sim/request.h"

/* Each fills a reply whose status is 200. */
typedef void answer_fn(struct request *request, struct http_reply *reply);
answer_fn answer_credentials, answer_eks, answer_autoscaling, answer_ec2;
