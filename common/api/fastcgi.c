#include "common/api/fastcgi.h"

#include <fastcgi.h>

static void add_record(GString *records, int request_id, unsigned char type, const void *content,
                       size_t length)
{
    const FCGI_Header header = {
        .version = FCGI_VERSION_1,
        .type = type,
        .requestIdB1 = (unsigned char)(request_id >> 8),
        .requestIdB0 = (unsigned char)request_id,
        .contentLengthB1 = (unsigned char)(length >> 8),
        .contentLengthB0 = (unsigned char)length,
    };
    g_string_append_len(records, (const char *)&header, sizeof header);
    g_string_append_len(records, content, (gssize)length);
}

void fastcgi_add(GString *records, int request_id, const char *bytes, size_t length)
{
    for (size_t at = 0; at < length; at += FCGI_MAX_LENGTH)
        add_record(records, request_id, FCGI_STDOUT, bytes + at, MIN(length - at, FCGI_MAX_LENGTH));
}

void fastcgi_end(GString *records, int request_id)
{
    const FCGI_EndRequestBody end = { .protocolStatus = FCGI_REQUEST_COMPLETE };
    add_record(records, request_id, FCGI_STDOUT, "", 0);
    add_record(records, request_id, FCGI_END_REQUEST, &end, sizeof end);
}
