#include "ekstagd/aws/services/sqs.h"

#include "ekstagd/aws/json.h"
#include "ekstagd/aws/operation.h"

static void build_receive(struct aws_request *request, const void *arguments, UNUSED const char *token)
{
    const struct sqs_poll *poll = arguments;
    json_write(&request->json,
               json_pack("{s:s, s:i, s:i, s:[s], s:o*}", "QueueUrl", poll->queue_url, "WaitTimeSeconds", poll->wait,
                         "MaxNumberOfMessages", poll->peeks ? 1 : SQS_BATCH_LIMIT, "MessageSystemAttributeNames",
                         "SentTimestamp", "VisibilityTimeout", poll->peeks ? json_integer(0) : NULL));
}

static bool read_message(const json_t *object, struct sqs_messages *messages, struct error *error)
{
    const char *body, *receipt, *sent;
    json_t *attributes;
    if (!json_text(object, "Body", &body, error) || !json_text(object, "ReceiptHandle", &receipt, error) ||
        !json_member(object, "Attributes", JSON_OBJECT, &attributes, error) ||
        !json_text(attributes, "SentTimestamp", &sent, error))
        return false;
    if (!receipt)
        return error_set(error, "a message has no receipt");
    *VEC_PUSH(messages) = (struct sqs_message){.body = xstrdup(body ? body : ""),
                                               .receipt = xstrdup(receipt),
                                               .sent_at = sent ? (double)strtoll(sent, NULL, 10) / 1000 : 0};
    return true;
}

static bool parse_receive(struct aws_page *page, struct error *error)
{
    json_auto_t *root = json_read_object(page->body, page->length, error);
    json_t *list, *object;
    size_t index;
    if (!root || !json_member(root, "Messages", JSON_ARRAY, &list, error))
        return false;
    if (json_array_size(list) > SQS_BATCH_LIMIT)
        return error_set(error, "it has over %d messages", SQS_BATCH_LIMIT);
    json_array_foreach (list, index, object)
        if (!read_message(object, page->result, error))
            return false;
    return true;
}

static void messages_done(void *result)
{
    struct sqs_messages *messages = result;
    VEC_EACH (message, messages) {
        free(message->body);
        free(message->receipt);
    }
    VEC_FREE(messages);
}

static void build_delete(struct aws_request *request, const void *arguments, UNUSED const char *token)
{
    const struct sqs_deletion *deletion = arguments;
    json_t *entries = json_array();
    for (size_t i = 0; i < deletion->receipts.len; i++)
        json_array_append_new(entries, json_pack("{s:o, s:s}", "Id", json_sprintf("%zu", i), "ReceiptHandle",
                                                 deletion->receipts.items[i]));
    json_write(&request->json, json_pack("{s:s, s:o}", "QueueUrl", deletion->queue_url, "Entries", entries));
}

static bool parse_delete(struct aws_page *page, struct error *error)
{
    json_auto_t *root = json_read_object(page->body, page->length, error);
    json_t *failed;
    const char *code;
    if (!root || !json_member(root, "Failed", JSON_ARRAY, &failed, error) ||
        !json_text(json_array_get(failed, 0), "Code", &code, error))
        return false;
    return json_array_size(failed) == 0 ||
           error_set(error, "a message was not deleted: %.60s", code ? code : "no code");
}

const struct aws_operation sqs_receive_message = {
    .service = SERVICE_SQS,
    .action = "ReceiveMessage",
    .build = build_receive,
    .parse = parse_receive,
    .result_size = sizeof(struct sqs_messages),
    .result_done = messages_done,
};

const struct aws_operation sqs_delete_message_batch = {
    .service = SERVICE_SQS,
    .action = "DeleteMessageBatch",
    .denial_advice = "grant sqs:DeleteMessage",
    .build = build_delete,
    .parse = parse_delete,
};
