/* EKS, Auto Scaling, EC2 and a container credential endpoint, answering from the simulated account. */
#pragma once

#include "sim/request.h"

/* These fill a reply whose status is 200. */
void answer_credentials(struct http_reply *reply);
void answer_read(const struct request *request, struct http_reply *reply);

/* For a write that fails in a way that leaves its outcome unknown. */
void note_failed_write(const struct request *request);

/* With `partly`, each tag has an even chance of being applied. */
void answer_write(const struct request *request, struct http_reply *reply, bool partly);
