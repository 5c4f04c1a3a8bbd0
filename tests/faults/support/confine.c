#include "tests/faults/support/confine.h"

#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/mpi/support/check.h"

enum { FIRST_SPARE_ID = 64000 };

void confine_deny_call(int number)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (unsigned)number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {SHMWIN_COUNT_OF(rules), rules};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
    CHECK(syscall(number, 0, 0, 0, 0, 0, 0) == -1 && errno == EPERM);
}

void confine_hide(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
    CHECK(syscall(SYS_capget, &header, sets) == 0);
    sets[CAP_TO_INDEX(CAP_SYS_PTRACE)].effective &= ~(unsigned)CAP_TO_MASK(CAP_SYS_PTRACE);
    CHECK(syscall(SYS_capset, &header, sets) == 0);
    CHECK(prctl(PR_SET_DUMPABLE, 0) == 0);
}

bool confine_become_stranger(void)
{
    uid_t id = FIRST_SPARE_ID;
    while (getpwuid(id) || getgrgid(id))
        id++;
    return setgroups(0, NULL) == 0 && setgid(id) == 0 && setuid(id) == 0;
}
