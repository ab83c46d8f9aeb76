#include "sim/clock.h"
#include "sim/services.h"

#include <time.h>

void answer_credentials(UNUSED struct request *request, struct http_reply *reply)
{
    time_t expiry = (time_t)(clock_true_wall() + (chance(0.8) ? 3600 : between(20, 900)));
    char text[32];
    strftime(text, sizeof text, "%FT%TZ", gmtime(&expiry));
    buf_printf(&reply->body,
               "{\"AccessKeyId\":\"ASIASIMULATED\",\"SecretAccessKey\":\"secret\",\"Token\":\"%ld\","
               "\"Expiration\":\"%s\"}",
               (long)expiry, text);
}
