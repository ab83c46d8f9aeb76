/* SQS operations. */
#pragma once

#include "ekstagd/base/vec.h"

#define SQS_BATCH_LIMIT 10
#define SQS_LONGEST_WAIT 20

struct aws_operation;

struct sqs_poll {
    const char *queue_url;
    int wait;   /* seconds */
    bool peeks; /* it asks for one message, which stays visible to other readers */
};

struct sqs_message {
    char *body, *receipt;
    double sent_at; /* since the epoch; 0 if the reply does not say */
};

struct sqs_messages {
    VEC_FIELDS(struct sqs_message);
};

struct sqs_deletion {
    const char *queue_url;
    struct strvec receipts; /* 1 to SQS_BATCH_LIMIT */
};

/* Takes a struct sqs_poll, and gives a struct sqs_messages, which is empty when the wait ran out. */
extern const struct aws_operation sqs_receive_message;

/* Takes a struct sqs_deletion. It may be repeated, so it counts as a read. A batch that fails in part is an error. */
extern const struct aws_operation sqs_delete_message_batch;
