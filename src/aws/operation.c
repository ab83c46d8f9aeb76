#include "ekstagd/aws/operation.h"

#include "ekstagd/io/transport.h"

void aws_request_done(struct aws_request *request)
{
    buf_done(&request->path);
    buf_done(&request->query);
    buf_done(&request->form);
    buf_done(&request->json);
    http_headers_done(&request->headers);
    *request = (struct aws_request){0};
}
