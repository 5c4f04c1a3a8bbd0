// Runs a command, and refuses what Linux 4.18 lacks with the error that it would give: every newer
// system call, and the newer flags of the calls that deal with memory.
// usage: old_linux COMMAND...
#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

// The first value of each kind that is newer than 4.18.
enum {
    NEW_SYSTEM_CALL = 335, // on x86-64; no architecture has used the numbers from here to 423
    NEW_ADVICE = 20,       // MADV_COLD; MADV_POPULATE_* and MADV_COLLAPSE follow
    NEW_MREMAP_FLAG = 4,   // MREMAP_DONTUNMAP
    NEW_MEMFD_FLAG = 8,    // MFD_NOEXEC_SEAL
    NEW_POLICY = 5,        // MPOL_PREFERRED_MANY
};

// Refuses a call whose argument, in the bits of `mask`, is `least` or more. `call` is -1 for all
// calls, and then their number is tested. The low half of an argument comes first on our CPUs.
static void refuse(int call, size_t argument, unsigned mask, unsigned least, unsigned error)
{
    const unsigned number = offsetof(struct seccomp_data, nr);
    const unsigned tested =
        call < 0 ? number : (unsigned)(offsetof(struct seccomp_data, args) + 8 * argument);
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, number),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (unsigned)call, 0, call < 0 ? 0 : 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, tested),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, mask),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, least, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
        err(EXIT_FAILURE, "cannot install a seccomp filter");
}

int main(int argc, char *argv[])
{
    refuse(-1, 0, ~0U, NEW_SYSTEM_CALL, ENOSYS);
    refuse(SYS_madvise, 2, ~0U, NEW_ADVICE, EINVAL);
    refuse(SYS_mremap, 3, ~0U, NEW_MREMAP_FLAG, EINVAL);
    refuse(SYS_memfd_create, 1, 0xffff, NEW_MEMFD_FLAG, EINVAL);
    refuse(SYS_mbind, 2, 0xff, NEW_POLICY, EINVAL);
    // Advice for no pages succeeds if Linux knows it.
    if (argc < 2 || syscall(SYS_madvise, 0, 0, NEW_ADVICE) == 0)
        errx(EXIT_FAILURE, "there is no command, or the filter does not work");
    execvp(argv[1], argv + 1);
    err(EXIT_FAILURE, "cannot start %s", argv[1]);
}
