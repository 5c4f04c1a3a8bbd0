#include "tests/faults/support/interposer.h"

#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/syscall.h>

#include "shmem/base.h"
#include "tests/faults/support/imports.h"

enum { OPAL_OUT_OF_RESOURCE = -2 };

// Name, what it returns on failure, errno.
#define FALLIBLE(X) \
    X(malloc, 0, ENOMEM) \
    X(calloc, 0, ENOMEM) \
    X(realloc, 0, ENOMEM) \
    X(reallocarray, 0, ENOMEM) \
    X(aligned_alloc, 0, ENOMEM) \
    X(posix_memalign, ENOMEM, ENOMEM) \
    X(strdup, 0, ENOMEM) \
    X(strndup, 0, ENOMEM) \
    X(tsearch, 0, ENOMEM) \
    X(__register_atfork, ENOMEM, ENOMEM) \
    X(mmap, -1, ENOMEM) \
    X(mmap64, -1, ENOMEM) \
    X(mremap, -1, ENOMEM) \
    X(mprotect, -1, ENOMEM) \
    X(madvise, -1, ENOMEM) \
    X(msync, -1, ENOMEM) \
    X(realpath, 0, ENOMEM) \
    X(mincore, -1, EAGAIN) \
    X(mbind, -1, ENOMEM) \
    X(get_mempolicy, -1, EPERM) \
    X(memfd_create, -1, EMFILE) \
    X(open, -1, EMFILE) \
    X(open64, -1, EMFILE) \
    X(openat, -1, EMFILE) \
    X(openat64, -1, EMFILE) \
    X(fopen, 0, EMFILE) \
    X(fopen64, 0, EMFILE) \
    X(dup, -1, EMFILE) \
    X(fcntl, -1, EMFILE) \
    X(fcntl64, -1, EMFILE) \
    X(ftruncate, -1, EFBIG) \
    X(ftruncate64, -1, EFBIG) \
    X(fallocate, -1, ENOSPC) \
    X(fallocate64, -1, ENOSPC) \
    X(fchmod, -1, EPERM) \
    X(fstat, -1, ENOMEM) \
    X(fstat64, -1, ENOMEM) \
    X(stat, -1, ENOMEM) \
    X(stat64, -1, ENOMEM) \
    X(readlink, -1, ENOMEM) \
    X(lseek, -1, EINVAL) \
    X(lseek64, -1, EINVAL) \
    X(read, -1, ENOMEM) \
    X(pread, -1, ENOMEM) \
    X(pread64, -1, ENOMEM) \
    X(pwrite, -1, ENOSPC) \
    X(pwrite64, -1, ENOSPC) \
    X(sendfile, -1, ENOSPC) \
    X(sendfile64, -1, ENOSPC) \
    X(getline, -1, ENOMEM) \
    X(__getdelim, -1, ENOMEM) \
    X(fgets, 0, ENOMEM) \
    X(ioctl, -1, ENOTTY) \
    X(getrandom, -1, ENOSYS) \
    X(getentropy, -1, ENOSYS) \
    X(prctl, -1, EINVAL) \
    X(sched_getaffinity, -1, EINVAL) \
    X(pthread_getattr_np, ENOMEM, ENOMEM) \
    X(socket, -1, EMFILE) \
    X(bind, -1, ENOMEM) \
    X(listen, -1, EADDRINUSE) \
    X(connect, -1, ENOMEM) \
    X(accept4, -1, EMFILE) \
    X(poll, -1, ENOMEM) \
    X(getsockopt, -1, ENOBUFS) \
    X(setsockopt, -1, ENOMEM) \
    X(sendmsg, -1, ENOBUFS) \
    X(recvmsg, -1, ENOMEM) \
    X(process_vm_readv, -1, ENOMEM) \
    X(process_vm_writev, -1, ENOMEM) \
    X(syscall, -1, EPERM) \
    X(opendir, 0, EMFILE) \
    X(unlinkat, -1, EIO) \
    X(__clone, -1, EAGAIN) \
    X(opal_info_set, OPAL_OUT_OF_RESOURCE, ENOMEM) \
    X(opal_infosubscribe_subscribe, OPAL_OUT_OF_RESOURCE, ENOMEM)

// C library functions that take no resource, or only give one back.
static const char *const infallible[] = {
    "__*",
    "mem*",
    "bcmp",
    "str*",
    "*printf",
    "*scanf",
    "fput*",
    "fwrite",
    "fflush",
    "free",
    "close",
    "fclose",
    "readdir*",
    "closedir",
    "waitpid",
    "munmap",
    "qsort*",
    "bsearch",
    "tfind",
    "tdelete",
    "tdestroy",
    "twalk*",
    "get*id",
    "getpagesize",
    "getrlimit*",
    "getenv",
    "sysconf",
    "clock_gettime",
    "sched_yield",
    "sched_getcpu",
    "nanosleep",
    "abort",
    "pthread_mutex*",
    "pthread_rwlock*",
    "pthread_once",
    "call_once",
    "dl_iterate_phdr",
    "dladdr*",
    "fnmatch",
    "getauxval",
    "uname",
    "dlsym",
    "dlopen",
    "dlclose",
    "dlerror",
    "basename",
    "dirname",
    "malloc_usable_size",
    "_r_debug",
    "sbrk",
    "sig*",
    "pthread_sigmask",
    "write",
};

// Both ABIs pass six integers or pointers in registers, so one signature forwards any of the above.
typedef intptr_t word;
typedef word any_function(word, word, word, word, word, word);

#define DECLARE_INDEX(name, failure, error) INDEX_##name,
enum { FALLIBLE(DECLARE_INDEX) FUNCTIONS };
_Static_assert((int)FUNCTIONS <= (int)MOST_FUNCTIONS, "a tally must hold every function");

static any_function *originals[FUNCTIONS];
static _Thread_local bool armed;
static struct fault planned;
static struct tally tally;

static bool must_fail(int function, word first_argument)
{
    // How often a rank sleeps depends on timing, and a sleep takes no resource.
    if (!armed || (function == INDEX_syscall && first_argument == SYS_futex))
        return false;
    int call = ++tally.calls[function];
    if (function == planned.function && call == planned.call)
        return tally.fired = true;
    // What undoes an mprotect joins mappings, and needs nothing.
    return tally.fired && planned.lasting && function != INDEX_mprotect;
}

#define DEFINE_TRAP(name, failure, error) \
    static word trap_##name(word a, word b, word c, word d, word e, word f) \
    { \
        if (!must_fail(INDEX_##name, a)) \
            return originals[INDEX_##name](a, b, c, d, e, f); \
        errno = (error); \
        return (failure); \
    }
FALLIBLE(DEFINE_TRAP)

#define DESCRIBE_TRAP(name, failure, error) {#name, trap_##name},
static const struct {
    const char *name;
    any_function *trap;
} traps[] = {FALLIBLE(DESCRIBE_TRAP)};

static bool is_infallible(const char *name)
{
    for (size_t i = 0; i < SHMWIN_COUNT_OF(infallible); i++)
        if (fnmatch(infallible[i], name, 0) == 0)
            return true;
    return false;
}

static bool is_from_libc(const void *address)
{
    Dl_info origin;
    return dladdr(address, &origin) && strstr(origin.dli_fname, "/libc.so");
}

static uintptr_t choose_trap(const char *name)
{
    void *original = dlsym(RTLD_DEFAULT, name);
    for (int i = 0; i < FUNCTIONS; i++) {
        if (strcmp(name, traps[i].name) == 0) {
            originals[i] = (any_function *)(uintptr_t)original;
            return (uintptr_t)traps[i].trap;
        }
    }
    if (is_from_libc(original) && !is_infallible(name))
        errx(1, "a plug-in calls %s: add it to one of the two lists in %s", name, __FILE__);
    return 0;
}

void interposer_install(void)
{
    if (imports_redirect(choose_trap) == 0)
        errx(1, "no shmwin plug-in is loaded");
}

void interposer_arm(struct fault fault)
{
    planned = fault;
    tally = (struct tally){0};
    armed = true;
}

struct tally interposer_disarm(void)
{
    armed = false;
    return tally;
}

const char *interposer_name(int function)
{
    return traps[function].name;
}
