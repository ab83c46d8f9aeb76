/* The classes of request that take turns within a service. Each gets its share, however much of the others waits. */
#pragma once

enum aws_priority {
    AWS_URGENT,  /* small changes, and the reads that they wait for; its share is twice that of each other */
    AWS_ROUTINE, /* reads that are due by the clock */
    AWS_BULK,    /* a first sync, or a change to many resources */
    AWS_PRIORITY_COUNT,
};
