#include "services/sandbox/inside/ask.h"

#include "common/descriptor.h"
#include "common/error.h"
#include "common/sandbox/question.h"

#include <errno.h>

static json_t *receive_answer(int fd, GError **error)
{
    g_autofree char *bytes = g_malloc(QUESTION_MAX_BYTES);
    ssize_t length = recv(fd, bytes, QUESTION_MAX_BYTES, 0);
    if (length <= 0)
        return fail_null(error, APP_ERROR_UNAVAILABLE, "No answer came.");

    json_auto_t *answer = json_parse(bytes, (size_t)length, error);
    const char *refusal = json_get_text(answer, "error");
    if (refusal)
        return fail_null(error, APP_ERROR_INVALID, "%s", refusal);
    return json_incref(answer);
}

json_t *ask_caller(const json_t *question, GError **error)
{
    g_autofree char *text = json_format(question);
    if (strlen(text) > QUESTION_MAX_BYTES)
        return fail_null(error, APP_ERROR_TOO_LARGE, "That is longer than %d KiB.",
                         QUESTION_MAX_KIB);

    g_auto(Descriptor) fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (connect(fd, (const struct sockaddr *)&question_address, sizeof question_address) < 0 ||
        send(fd, text, strlen(text), MSG_NOSIGNAL) < 0)
        return fail_null(error, errno == ECONNREFUSED ? APP_ERROR_NOT_FOUND : APP_ERROR_UNAVAILABLE,
                         "Covey cannot be asked: %s.", g_strerror(errno));
    return receive_answer(fd, error);
}
