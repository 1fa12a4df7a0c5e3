#include "services/sandbox/inside/report.h"

#include <string.h>
#include <sys/socket.h>

typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} Rights;

bool report_send(int fd, Report report)
{
    struct iovec data = { &report.limit, sizeof report.limit };
    struct msghdr message = { .msg_iov = &data, .msg_iovlen = 1 };
    Rights rights = { .bytes = { 0 } };

    if (report.listener >= 0) {
        rights.header.cmsg_len = CMSG_LEN(sizeof report.listener);
        rights.header.cmsg_level = SOL_SOCKET;
        rights.header.cmsg_type = SCM_RIGHTS;
        memcpy(rights.bytes + CMSG_LEN(0), &report.listener, sizeof report.listener);
        message.msg_control = &rights;
        message.msg_controllen = sizeof rights;
    }
    return sendmsg(fd, &message, MSG_NOSIGNAL) == sizeof report.limit;
}

bool report_receive(int fd, Report *report)
{
    Rights rights;
    struct iovec data = { &report->limit, sizeof report->limit };
    struct msghdr message = {
        .msg_iov = &data,
        .msg_iovlen = 1,
        .msg_control = &rights,
        .msg_controllen = sizeof rights,
    };
    if (recvmsg(fd, &message, MSG_CMSG_CLOEXEC) != sizeof report->limit)
        return false;

    report->listener = -1;
    if (CMSG_FIRSTHDR(&message))
        memcpy(&report->listener, rights.bytes + CMSG_LEN(0), sizeof report->listener);
    return true;
}
