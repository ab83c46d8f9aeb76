#include "ekstagd/aws/classify.h"

#include "ekstagd/aws/json.h"
#include "ekstagd/aws/xml.h"
#include "ekstagd/base/text.h"
#include "ekstagd/core/objects.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define CODE_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
#define QUOTE_LIMIT 600 /* leaves room in the message for our own advice */
#define SECRET_PIECE 12 /* long enough not to occur by chance */
#define SHORTEST_SECRET 8
#define REDACTED "[secret]"
#define FIRST_DELAY 0.1
#define FIRST_THROTTLED_DELAY 0.5
#define LONGEST_DELAY 20.0

struct complaint {
    char *code, *message, *request_id;
};

struct verdict {
    enum error_kind kind;
    enum remedy remedy;
};

static const struct {
    struct verdict verdict;
    const char *codes; /* each between spaces */
} known_codes[] = {
    {{ERROR_THROTTLED, REMEDY_SLOW_DOWN},
     " Throttling ThrottlingException ThrottledException RequestThrottled RequestThrottledException RateExceeded"
     " TooManyRequestsException RequestLimitExceeded LimitExceededException BandwidthLimitExceeded SlowDown"
     " EC2ThrottledException ProvisionedThroughputExceededException "},
    {{ERROR_THROTTLED, REMEDY_WAIT},
     " ResourceContention ResourceInUse PriorRequestNotComplete TransactionInProgressException ConcurrentTagAccess"
     " ScalingActivityInProgress "},
    {{ERROR_CREDENTIALS, REMEDY_AUTHENTICATE},
     " ExpiredToken ExpiredTokenException RequestExpired InvalidClientTokenId UnrecognizedClientException AuthFailure"
     " SignatureDoesNotMatch InvalidSignatureException RequestTimeTooSkewed RequestInTheFuture "},
    {{ERROR_CREDENTIALS, REMEDY_RETRY}, " IDPCommunicationError InvalidIdentityToken "},
    {{ERROR_CREDENTIALS, REMEDY_NONE},
     " IncompleteSignature IncompleteSignatureException MissingAuthenticationToken MissingAuthenticationTokenException"
     " IDPRejectedClaim RegionDisabledException OptInRequired PendingVerification Blocked "},
    {{ERROR_DENIED, REMEDY_NONE},
     " AccessDenied AccessDeniedException UnauthorizedOperation NotAuthorized ClientException "},
    {{ERROR_TRANSIENT, REMEDY_RETRY},
     " RequestTimeout RequestTimeoutException InternalFailure InternalError ServiceUnavailable Unavailable "},
    {{ERROR_TRANSIENT, REMEDY_NONE},
     " InvalidNextToken InvalidPaginationToken InvalidAction MissingAction NoSuchVersion UnknownOperationException "},
};

static void complaint_done(struct complaint *complaint)
{
    free(complaint->code);
    secret_free(complaint->message);
    free(complaint->request_id);
    *complaint = (struct complaint){0};
}

static const char *either_text(const json_t *object, const char *first, const char *second)
{
    const char *text = json_string_value(json_object_get(object, first));
    return text ? text : json_string_value(json_object_get(object, second));
}

static void read_json_complaint(const struct http_reply *reply, struct complaint *complaint)
{
    struct error ignored;
    json_auto_t *root = json_read_object(buf_str(&reply->body), reply->body.len, &ignored);
    const char *type = http_header(&reply->headers, "x-amzn-ErrorType");
    if (!type)
        type = either_text(root, "code", "Code");
    if (!type)
        type = json_string_value(json_object_get(root, "__type"));
    if (!type)
        return;

    /* As in "namespace#Code:http://address". */
    const char *end = strchrnul(type, ':'), *hash = memrchr(type, '#', (size_t)(end - type));
    const char *start = hash ? hash + 1 : type;
    complaint->code = xstrndup(start, (size_t)(end - start));
    complaint->message = xstrdup(either_text(root, "message", "Message"));
}

static void read_xml_complaint(const struct http_reply *reply, struct complaint *complaint)
{
    static const struct xml_node in_error[] = {
        {"Code", XML_TEXT(struct complaint, code)}, {"Message", XML_TEXT(struct complaint, message)}, {0}};
    static const struct xml_node in_errors[] = {{"Error", .children = in_error, .repeats = true}, {0}};
    static const struct xml_node in_response[] = {{"Error", .children = in_error},
                                                  {"Errors", .children = in_errors},
                                                  {"RequestId", XML_TEXT(struct complaint, request_id)},
                                                  {"RequestID", XML_TEXT(struct complaint, request_id)},
                                                  {0}};
    static const struct xml_node roots[] = {
        {"ErrorResponse", .children = in_response}, {"Response", .children = in_response}, {0}};
    struct error ignored;
    if (!xml_read(buf_str(&reply->body), reply->body.len, roots, complaint, &ignored))
        complaint_done(complaint);
}

static bool is_code(const char *code)
{
    size_t length = code ? strspn(code, CODE_CHARACTERS) : 0;
    return length > 0 && length < sizeof(((struct error *)NULL)->code) && !code[length];
}

static bool says_not_found(const struct aws_service_row *service, const struct complaint *complaint)
{
    /* A message that lists "validation errors" quotes the request, and a tag may say anything. */
    const char *message = complaint->message ? complaint->message : "";
    if (service->not_found_message &&
        (!strcasestr(message, service->not_found_message) || strcasestr(message, "validation error")))
        return false;
    for (size_t i = 0; i < COUNT_OF(service->not_found) && service->not_found[i]; i++)
        if (glob_match(service->not_found[i], complaint->code))
            return true;
    return false;
}

static struct verdict judge_status(int status)
{
    if (status == 429)
        return (struct verdict){ERROR_THROTTLED, REMEDY_SLOW_DOWN};
    return (struct verdict){ERROR_TRANSIENT, status >= 500 || status == 408 ? REMEDY_RETRY : REMEDY_NONE};
}

static struct verdict judge_complaint(enum aws_service service, int status, const struct complaint *complaint)
{
    if (status == 429 || status < 400)
        return judge_status(status);
    AUTO_FREE char *word = xasprintf(" %s ", complaint->code);
    for (size_t i = 0; i < COUNT_OF(known_codes); i++)
        if (strstr(known_codes[i].codes, word))
            return known_codes[i].verdict;
    if (status < 500 && says_not_found(aws_service(service), complaint))
        return (struct verdict){ERROR_NOT_FOUND, REMEDY_NONE};
    if (status == 401 || status == 403)
        return (struct verdict){ERROR_DENIED, REMEDY_NONE};
    return status == 400 ? (struct verdict){ERROR_REFUSED, REMEDY_NONE} : judge_status(status);
}

static enum remedy classify_status(const struct aws_operation *operation, int status, struct error *error)
{
    struct verdict verdict = judge_status(status);
    AUTO_FREE char *code = xasprintf("HTTP%d", status);
    error_set_coded(error, verdict.kind, code, "%s: HTTP status %d", operation->action, status);
    return verdict.remedy;
}

static void describe(const struct aws_operation *operation, const struct complaint *complaint, enum error_kind kind,
                     struct error *error)
{
    const char *message = complaint->message ? complaint->message : "";
    /* After a wrong signature AWS echoes the request, session token included, from the second line on. */
    size_t length = kind == ERROR_CREDENTIALS ? strcspn(message, "\n") : strlen(message);
    error_set_coded(error, kind, complaint->code, "%s: %s%s%.*s", operation->action, complaint->code,
                    length ? ": " : "", length < QUOTE_LIMIT ? (int)length : QUOTE_LIMIT, message);
    if (kind == ERROR_DENIED && operation->denial_advice)
        error_set_coded(error, kind, complaint->code, "%s (%s)", error->message, operation->denial_advice);
    else if (kind == ERROR_DENIED && !strstr(message, "service control policy"))
        error_set_coded(error, kind, complaint->code, "%s (grant %s:%s)", error->message,
                        aws_service_name(operation->service), operation->action);
    else if (error_is_unknown_key(error))
        error_set_coded(error, kind, complaint->code,
                        "%s (AWS also says so in a region that the account has not enabled)", error->message);
    if (complaint->request_id)
        snprintf(error->request_id, sizeof error->request_id, "%s", complaint->request_id);
}

/* By the status alone: the server has just been given a secret, so nothing that it says is repeated. */
static enum remedy classify_kubernetes(const struct aws_operation *operation, int status, struct error *error)
{
    static const struct {
        int status;
        enum error_kind kind;
        const char *code, *meaning;
    } known[] = {
        {401, ERROR_CREDENTIALS, "Unauthorized",
         "the cluster does not know this IAM role or user; give it an access entry there"},
        {403, ERROR_REFUSED, "Forbidden",
         "the cluster knows this IAM role or user, and RBAC does not let it list them; apply what \"ekstagd iam-policy "
         "--output kubernetes\" prints, and give its access entry the group \"" RBAC_GROUP "\""},
        {404, ERROR_NOT_FOUND, "NotFound", "the API server has no such kind"},
        {410, ERROR_TRANSIENT, "Expired", "the list took too long, and its next page is gone"},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (known[i].status == status) {
            error_set_coded(error, known[i].kind, known[i].code, "%s: %s: %s", operation->action, known[i].code,
                            known[i].meaning);
            return REMEDY_NONE;
        }
    }
    return classify_status(operation, status, error);
}

enum remedy classify_reply(const struct aws_operation *operation, const struct http_reply *reply, struct error *error)
{
    CLEANUP(complaint_done) struct complaint complaint = {0};
    const struct aws_protocol *protocol = aws_service(operation->service)->protocol;
    if (protocol->errors == ERRORS_KUBERNETES)
        return classify_kubernetes(operation, reply->status, error);
    if (protocol->errors == ERRORS_XML)
        read_xml_complaint(reply, &complaint);
    else if (protocol->errors == ERRORS_JSON)
        read_json_complaint(reply, &complaint);

    struct verdict verdict;
    if (is_code(complaint.code)) {
        verdict = judge_complaint(operation->service, reply->status, &complaint);
        describe(operation, &complaint, verdict.kind, error);
    } else {
        verdict.remedy = classify_status(operation, reply->status, error);
    }
    note_request_id(error, reply);
    return verdict.remedy;
}

const char *network_advice(enum aws_service service, const struct error *cause)
{
    if (str_eq(cause->code, "CertificateError"))
        return service == SERVICE_KUBERNETES ? " (only the authority that DescribeCluster gives is trusted there)"
                                             : " (AWS_CA_BUNDLE names the authorities to trust)";
    return service == SERVICE_KUBERNETES && code_is_of_network(cause->code)
               ? " (this is the network: a private endpoint answers only in its VPC, and a public one only to the "
                 "addresses that it allows)"
               : "";
}

bool code_is_of_network(const char *code)
{
    return str_eq(code, "Timeout") || str_eq(code, "ConnectionError") || str_eq(code, "CertificateError");
}

bool error_is_stale_page(const struct error *error)
{
    return str_eq(error->code, "Expired");
}

bool error_is_unknown_key(const struct error *error)
{
    return str_eq(error->code, "InvalidClientTokenId") || str_eq(error->code, "UnrecognizedClientException") ||
           str_eq(error->code, "AuthFailure");
}

bool error_shuts_out(const struct error *error)
{
    return error->kind == ERROR_DENIED || error_is_unknown_key(error) || str_eq(error->code, "AccessDenied") ||
           str_eq(error->code, "OptInRequired") || str_eq(error->code, "RegionDisabledException");
}

void note_request_id(struct error *error, const struct http_reply *reply)
{
    const char *id = http_header(&reply->headers, "x-amzn-RequestId");
    if (id)
        snprintf(error->request_id, sizeof error->request_id, "%s", id);
}

/* Any piece counts, since an echo may be cut, or have some characters escaped. */
static void redact(char *text, size_t size, const char *secret)
{
    size_t length = strlen(secret), piece = length < SECRET_PIECE ? length : SECRET_PIECE, end = strlen(text);
    for (size_t at = 0; at + piece <= end; at++) {
        if (!memmem(secret, length, text + at, piece))
            continue;
        while (at > 0 && (!strchr(" \t\n\"'", text[at - 1]) || at + sizeof REDACTED > size))
            at--;
        explicit_bzero(text + at, end - at);
        memcpy(text + at, REDACTED, sizeof REDACTED);
        return;
    }
}

void redact_error(struct error *error, const char *secret)
{
    if (!secret || strlen(secret) < SHORTEST_SECRET)
        return;
    redact(error->message, sizeof error->message, secret);
    redact(error->code, sizeof error->code, secret);
    redact(error->request_id, sizeof error->request_id, secret);
}

double retry_delay(enum remedy remedy, unsigned failures, double chance)
{
    double first = remedy == REMEDY_SLOW_DOWN ? FIRST_THROTTLED_DELAY : FIRST_DELAY;
    double ceiling = fmin(first * exp2(failures - 1.0), LONGEST_DELAY);
    return ceiling * (1 + chance) / 2;
}
