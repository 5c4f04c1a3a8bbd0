#include "shmem/memory/failure.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>

#include "shmem/memory/mapping.h"
#include "shmem/memory/text.h"

static const char *explain_no_memory(void)
{
    // The call that failed may have needed several mappings, and has given them back.
    const size_t margin = 16;
    if (shmwin_mappings_count() + margin >=
        shmwin_read_number("/proc/sys/vm/max_map_count", SIZE_MAX))
        return "the process has too many memory mappings; free some windows or raise the sysctl "
               "vm.max_map_count";
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        return "the process has reached its address-space limit; raise it with ulimit -v, as every "
               "rank maps the whole window";
    return "the process is out of memory or address space; ask for a smaller size or alignment";
}

const char *shmwin_explain_failure(int error)
{
    switch (-error) {
    case ENOMEM:
        return explain_no_memory();
    case EMFILE:
    case ETOOMANYREFS:
        return "the process has too many open file descriptors; raise the limit with ulimit -n";
    case ENFILE:
        return "the machine has too many open files; raise the sysctl fs.file-max";
    case EFBIG:
        return "the window exceeds the file-size limit, which covers shared memory; raise it with "
               "ulimit -f";
    case EOVERFLOW:
        return "the sizes add up to more than an address space holds; ask for a smaller size or "
               "alignment";
    case ENOSPC:
        return "the window is larger than the machine's memory; ask for less or use more nodes";
    case ESRCH:
    case EACCES:
    case ECONNREFUSED:
        return "the ranks cannot reach each other's memory; run them as one user, and in one PID "
               "namespace or one network namespace";
    case EPERM:
    case ENOSYS:
        return "Linux refused a system call; allow memfd_create and Unix sockets in the "
               "seccomp or security profile";
    default:
        return strerror(-error);
    }
}
