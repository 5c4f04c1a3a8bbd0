// Preloaded, refuses process_vm_readv as Yama and seccomp do.
#include <errno.h>
#include <sys/uio.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
ssize_t process_vm_readv(pid_t pid, const struct iovec *to, unsigned long to_count,
                         const struct iovec *from, unsigned long from_count, unsigned long flags)
{
    (void)pid, (void)to, (void)to_count, (void)from, (void)from_count, (void)flags;
    errno = EPERM;
    return -1;
}
