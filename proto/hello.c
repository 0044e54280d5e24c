#include "proto/hello.h"

#include "proto/frame.h"
#include "proto/limits.h"
#include "proto/triga.pb-c.h"

void hello_append(struct tg_buffer *out, const char *token)
{
    Triga__Nothing nothing = TRIGA__NOTHING__INIT;
    Triga__Request request = TRIGA__REQUEST__INIT;
    request.oldest_protocol = PROTOCOL_OLDEST;
    request.newest_protocol = PROTOCOL_NEWEST;
    request.token = (char *)token;
    request.body_case = TRIGA__REQUEST__BODY_HELLO;
    request.hello = &nothing;
    framing_append((struct framing){.over_tcp = true}, out, &request);
}
