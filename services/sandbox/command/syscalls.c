#include "services/sandbox/command/syscalls.h"

#include "common/error.h"
#include "services/sandbox/descriptor.h"

#include <errno.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/socket.h>

static const int missing[] = {
    /* These hold memory that no process is seen to use. */
    SCMP_SYS(memfd_create),
    SCMP_SYS(memfd_secret),
    SCMP_SYS(shmget),
    SCMP_SYS(msgget),
    SCMP_SYS(semget),
    /* Namespaces do not cover the keyrings or the kernel's log. */
    SCMP_SYS(add_key),
    SCMP_SYS(keyctl),
    SCMP_SYS(request_key),
    SCMP_SYS(syslog),
    /* Large parts of the kernel that ordinary programs do without. */
    SCMP_SYS(bpf),
    SCMP_SYS(io_uring_setup),
    SCMP_SYS(perf_event_open),
    SCMP_SYS(userfaultfd),
};

static bool add_rules(scmp_filter_ctx filter)
{
    for (size_t i = 0; i < G_N_ELEMENTS(missing); i++)
        if (seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), missing[i], 0) < 0)
            return false;

    /* The first process must keep the descriptors and time it needs, to watch the rest. */
    if (seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(prlimit64), 1,
                         SCMP_A0(SCMP_CMP_MASKED_EQ, UINT32_MAX, 1)) < 0)
        return false;

    /* Later families include AF_VSOCK, which reaches a hypervisor from any network namespace. */
    return seccomp_rule_add(filter, SCMP_ACT_ERRNO(EAFNOSUPPORT), SCMP_SYS(socket), 1,
                            SCMP_A0(SCMP_CMP_GT, AF_NETLINK, 0)) == 0;
}

GBytes *syscalls_filter(GError **error)
{
    g_auto(Descriptor) file = memfd_create("filter", MFD_CLOEXEC);
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    bool made = filter && add_rules(filter) && seccomp_export_bpf(filter, file) == 0;
    seccomp_release(filter);
    if (!made)
        return fail_null(error, APP_ERROR_INTERNAL, "The system call filter cannot be made.");

    g_autoptr(GMappedFile) program = g_mapped_file_new_from_fd(file, false, error);
    return program ? g_mapped_file_get_bytes(program) : NULL;
}
