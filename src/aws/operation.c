#include "ekstagd/aws/operation.h"

#include "ekstagd/base/text.h"
#include "ekstagd/io/transport.h"

#include <string.h>

const char *aws_service_name(enum aws_service service)
{
    static const char *const names[] = {"eks", "autoscaling", "ec2", "sts", "local"};
    return names[service];
}

char *arn_account(const char *arn)
{
    const char *field = arn ? str_after(arn, "arn:") : NULL;
    for (int skipped = 0; field && skipped < 3; skipped++) {
        const char *colon = strchr(field, ':');
        field = colon ? colon + 1 : NULL;
    }
    size_t digits = field ? strspn(field, "0123456789") : 0;
    return digits && field[digits] == ':' ? xstrndup(field, digits) : NULL;
}

void aws_request_done(struct aws_request *request)
{
    buf_done(&request->path);
    buf_done(&request->query);
    buf_done(&request->form);
    http_headers_done(&request->headers);
    *request = (struct aws_request){0};
}
