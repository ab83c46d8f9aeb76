/* The windows of docs/assurance.md and the allowances of deadlines.h, in seconds. The checks have no others. */
#pragma once

/* When a write is planned, its tags are this old at most; or their read ended this long ago. */
#define TAG_AGE 5.0
#define TIME_AFTER_SLOW_READ 2.5

/* From planning a write to sending it: one fetch of credentials; and under faults, the longest wait for them. */
#define CALM_SENDING_TIME 0.25
#define SENDING_TIME 5.0

/* A request times out after the first. A cluster that takes the second to answer counts as unread. */
#define LONGEST_READ 60.0
#define PATIENCE 10.0

#define SOURCE_AGE 120.0

/* A page of Kubernetes objects is awaited this long, this many times. */
#define LONGEST_PAGE 20.0
#define LIST_ATTEMPTS 2

/* A read that begins this soon after a write is not believed against it. */
#define DISBELIEF 5.0

/* After a call whose outcome is unknown, a tag like one of the call's may be taken for its work. */
#define DOUBT 60.0

/* The longest waits: after a failure; and for a key that was refused or is contested. */
#define BACK_OFF 300.0
#define KEY_BACK_OFF 3600.0

/* After throttling, the rate may be this low, and is back after this long. */
#define LOWEST_RATE 0.25
#define RATE_RECOVERY 120.0

/* For this long after a fault, the windows are those under faults. */
#define AFTERMATH 600.0

/* A key that is changed back three times within the first is contested, until it has stayed for the second. */
#define CONTEST 600.0
#define PEACE 3600.0

/* What work may take beyond its `interval` or `refresh`; and, where reads are slow, how many times one read's time. */
#define WORKING_TIME 15.0
#define SLOW_READS 25
