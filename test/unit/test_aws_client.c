/* What a client sends to each kind of service. The transport here only records. */
#include "ekstagd/aws/client.h"
#include "ekstagd/aws/json.h"
#include "ekstagd/aws/operation.h"
#include "ekstagd/base/text.h"
#include "ekstagd/io/transport.h"
#include "sim/clock.h"
#include "support/aws_checks.h"

static struct {
    struct transfer transfer;
    struct buf text;
    double timeout, time_limit;
    struct error error;
} seen;

static struct transfer *record(struct transport *transport, const struct http_request *request,
                               UNUSED transfer_done_fn *done, UNUSED void *context)
{
    buf_printf(&seen.text, "%s %s\n", request->method, request->url);
    VEC_EACH (line, request->headers)
        buf_printf(&seen.text, "%s\n", *line);
    buf_printf(&seen.text, "\n%s", request->body ? request->body : "");
    seen.timeout = request->timeout;
    seen.time_limit = request->time_limit;
    seen.transfer.transport = transport;
    return &seen.transfer;
}

static void forget(UNUSED struct transfer *transfer)
{
}

static struct transport recorder = {record, forget};
static const struct aws_limits limits = {.reads_in_flight = 1, .attempts = 1};

static int set_up(UNUSED void **state)
{
    clock_reset(1);
    unsetenv("HOME");
    unsetenv("AWS_ENDPOINT_URL_SQS");
    unsetenv("AWS_ENDPOINT_URL_EC2");
    setenv("AWS_EC2_METADATA_DISABLED", "true", 1);
    setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:1", 1);
    setenv("AWS_ACCESS_KEY_ID", "key", 1);
    setenv("AWS_SECRET_ACCESS_KEY", "secret", 1);
    return 0;
}

static void build(struct aws_request *request, const void *name, const char *token)
{
    json_write(&request->json, json_pack("{s:s, s:s*}", "Name", name, "NextToken", token));
}

static void on_done(void *context, UNUSED void *result, const struct error *error)
{
    *(struct pager **)context = NULL;
    seen.error = *error;
}

/* What goes out for one call. */
static const char *send_to(enum aws_service service, const char *name)
{
    struct error error;
    buf_clear(&seen.text);
    struct aws_session *session = aws_session_new(&virtual_loop, &recorder, NULL, &error);
    assert_non_null(session);
    struct aws_client *client = aws_client_new(session, "eu-west-1", &limits, &error);
    assert_non_null(client);
    struct aws_operation operation = {.service = service, .action = "Ask", .build = build};
    struct pager *pager = aws_client_start(client, &operation, name, AWS_URGENT, on_done, &pager);
    assert_true(clock_run(1));
    pager_cancel(pager);
    aws_client_free(client);
    aws_session_free(session);
    return buf_str(&seen.text);
}

static void json_is_posted_with_a_signed_target(UNUSED void **state)
{
    const char *sent = send_to(SERVICE_SQS, "a\"b");
    assert_contains(sent, "POST http://127.0.0.1:1/\n");
    assert_contains(sent, "Content-Type: application/x-amz-json-1.0\nX-Amz-Target: AmazonSQS.Ask\n");
    assert_contains(sent, "/eu-west-1/sqs/aws4_request, SignedHeaders=content-type;host;x-amz-date;x-amz-target,");
    assert_contains(sent, "\n\n{\"Name\":\"a\\\"b\"}");

    sent = send_to(SERVICE_ORGANIZATIONS, "a");
    assert_contains(sent, "application/x-amz-json-1.1\nX-Amz-Target: AWSOrganizationsV20161128.Ask\n");
    assert_contains(sent, "/us-east-1/organizations/aws4_request");
    assert_contains(send_to(SERVICE_LOGS, "\xff"), "\n\nnull");
}

static void a_service_without_a_signing_name_is_not_signed(UNUSED void **state)
{
    assert_string_equal(send_to(SERVICE_SSO_OIDC, "a"), "POST http://127.0.0.1:1/\nHost: 127.0.0.1:1\n"
                                                        "Content-Type: application/json\n\n{\"Name\":\"a\"}");
}

static void a_wrong_endpoint_of_an_optional_service_fails_its_calls_alone(UNUSED void **state)
{
    setenv("AWS_ENDPOINT_URL_SQS", "nonsense", 1);
    assert_contains(send_to(SERVICE_LOGS, "a"), "Logs_20140328.Ask");
    assert_string_equal(send_to(SERVICE_SQS, "a"), "");
    assert_int_equal(seen.error.kind, ERROR_LOCAL);
    assert_contains(seen.error.message, "AWS_ENDPOINT_URL_SQS: the URL must");
}

static void any_other_wrong_endpoint_is_refused_at_once(UNUSED void **state)
{
    struct error error;
    setenv("AWS_ENDPOINT_URL_EC2", "nonsense", 1);
    assert_null(aws_session_new(&virtual_loop, &recorder, NULL, &error));
    assert_contains(error.message, "AWS_ENDPOINT_URL_EC2: the URL must");
}

static void assert_patient(const char *sent, const char *part)
{
    assert_contains(sent, part);
    assert_true(seen.timeout >= 60 && seen.time_limit >= 600);
}

static void every_service_and_source_of_credentials_gets_a_minute(UNUSED void **state)
{
    assert_patient(send_to(SERVICE_LOGS, "a"), "Logs_20140328.Ask");
    unsetenv("AWS_ACCESS_KEY_ID");
    unsetenv("AWS_SECRET_ACCESS_KEY");
    setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", "http://127.0.0.1:1/agent", 1);
    assert_patient(send_to(SERVICE_LOGS, "a"), "GET http://127.0.0.1:1/agent");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(json_is_posted_with_a_signed_target, set_up),
        cmocka_unit_test_setup(a_service_without_a_signing_name_is_not_signed, set_up),
        cmocka_unit_test_setup(a_wrong_endpoint_of_an_optional_service_fails_its_calls_alone, set_up),
        cmocka_unit_test_setup(any_other_wrong_endpoint_is_refused_at_once, set_up),
        cmocka_unit_test_setup(every_service_and_source_of_credentials_gets_a_minute, set_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
