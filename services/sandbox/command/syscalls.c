#include "services/sandbox/command/syscalls.h"

#include "common/descriptor.h"
#include "common/error.h"

#include <errno.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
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

/* Each takes a process id first. They would let a command slow the first process's checks. */
static const int not_on_init[] = {
    SCMP_SYS(prlimit64),
    SCMP_SYS(sched_setaffinity),
    SCMP_SYS(sched_setattr),
    SCMP_SYS(sched_setscheduler),
};

/* The kernel's struct space_resv, which its headers keep to themselves. */
typedef char Reservation[48];

static const unsigned long refused_ioctls[] = {
    /* Typing in another program's name, the console's selection, and loading a line discipline. */
    TIOCSTI,
    TIOCLINUX,
    TIOCSETD,
    /* fallocate() by other names: FS_IOC_RESVSP, FS_IOC_RESVSP64 and FS_IOC_ZERO_RANGE. */
    _IOW('X', 40, Reservation),
    _IOW('X', 42, Reservation),
    _IOW('X', 57, Reservation),
};

static bool refuse(scmp_filter_ctx filter, int call, int failure)
{
    return seccomp_rule_add(filter, SCMP_ACT_ERRNO(failure), call, 0) == 0;
}

static bool refuse_if(scmp_filter_ctx filter, int call, int failure, struct scmp_arg_cmp condition)
{
    return seccomp_rule_add(filter, SCMP_ACT_ERRNO(failure), call, 1, condition) == 0;
}

/* The kernel ignores the upper half of a process id. */
static struct scmp_arg_cmp is_init(unsigned argument)
{
    return SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, UINT32_MAX, 1);
}

static bool add_rules(scmp_filter_ctx filter)
{
    for (size_t i = 0; i < G_N_ELEMENTS(missing); i++)
        if (!refuse(filter, missing[i], ENOSYS))
            return false;
    for (size_t i = 0; i < G_N_ELEMENTS(not_on_init); i++)
        if (!refuse_if(filter, not_on_init[i], EPERM, is_init(0)))
            return false;
    for (size_t i = 0; i < G_N_ELEMENTS(refused_ioctls); i++) /* a request has 32 bits, too */
        if (!refuse_if(filter, SCMP_SYS(ioctl), EPERM,
                       SCMP_A1(SCMP_CMP_MASKED_EQ, UINT32_MAX, refused_ioctls[i])))
            return false;

    return refuse_if(filter, SCMP_SYS(setpriority), EPERM, is_init(1)) &&
           refuse_if(filter, SCMP_SYS(setpriority), EPERM, SCMP_A0(SCMP_CMP_NE, PRIO_PROCESS, 0)) &&
           /* One call could take the whole disk, whatever the limit on a file's size. */
           refuse(filter, SCMP_SYS(fallocate), EOPNOTSUPP) &&
           /* Later families include AF_VSOCK, which reaches a hypervisor from any namespace. */
           refuse_if(filter, SCMP_SYS(socket), EAFNOSUPPORT, SCMP_A0(SCMP_CMP_GT, AF_NETLINK, 0));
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
