#include "ekstagd/aws/operation.h"

#include "ekstagd/io/transport.h"

const char *aws_service_name(enum aws_service service)
{
    static const char *const names[] = {"eks", "autoscaling", "ec2", "sts", "local"};
    return names[service];
}

void aws_request_done(struct aws_request *request)
{
    buf_done(&request->path);
    buf_done(&request->query);
    buf_done(&request->form);
    http_headers_done(&request->headers);
    *request = (struct aws_request){0};
}
