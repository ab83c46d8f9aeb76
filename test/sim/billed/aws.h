/* EKS, EC2, both ELB APIs and Logs, answered from the account, with its faults and AWS's limits on a request. */
#pragma once

#include "ekstagd/io/transport.h"

extern struct transport billed_transport;
