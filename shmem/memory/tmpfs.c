#include "shmem/memory/tmpfs.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shmem/base.h"

// Any directory would do, since only the child sees the mount. This one is known to exist.
#define MOUNT_POINT "/proc"
// A limit on the size would end in SIGBUS. The pages count against the cgroup as a memfd's do.
#define MOUNT_OPTIONS "huge=advise,size=0,mode=0700"

enum { STACK_BYTES = 64 << 10 };

// glibc's other name for `clone`. ThreadSanitizer takes every `clone` for a fork, and would reset
// its own state in the memory that this child shares with us.
int clone_unobserved(int (*run)(void *), void *stack, int flags, void *argument,
                     ...) __asm__("__clone");

struct id_map {
    char text[32];
    long length;
};

// What the child needs, and what it leaves.
struct errand {
    struct id_map users, groups;
    int root; // a descriptor, or a negative errno
    alignas(SHMWIN_LINE) char stack[STACK_BYTES];
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int root = -1;
static dev_t root_device;

// The child runs in our memory with the calling thread's variables. So it makes bare system calls,
// which no sanitizer or I/O tracer intercepts.
#define IN_CHILD __attribute__((no_sanitize("address", "thread")))

IN_CHILD static bool write_to(const char *path, const char *text, long length)
{
    long fd = syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool is_written = syscall(SYS_write, fd, text, length) == length;
    syscall(SYS_close, fd);
    return is_written;
}

IN_CHILD static int mount_in_child(void *argument)
{
    struct errand *errand = argument;
    bool is_mounted = write_to("/proc/self/setgroups", "deny", sizeof "deny" - 1) &&
                      write_to("/proc/self/uid_map", errand->users.text, errand->users.length) &&
                      write_to("/proc/self/gid_map", errand->groups.text, errand->groups.length) &&
                      syscall(SYS_mount, "shmwin", MOUNT_POINT, "tmpfs",
                              (unsigned long)(MS_NOSUID | MS_NODEV), MOUNT_OPTIONS) == 0;
    long fd = is_mounted ? syscall(SYS_openat, AT_FDCWD, MOUNT_POINT, O_PATH | O_CLOEXEC) : -1;
    errand->root = fd < 0 ? -errno : (int)fd;
    return 0;
}

// Inside the namespace we keep our own id, so the files belong to us.
static struct id_map map_to_itself(unsigned id)
{
    struct id_map map;
    map.length = snprintf(map.text, sizeof map.text, "%u %u 1", id, id);
    return map;
}

// The child shares our descriptors, and this thread sleeps until it has ended. It runs none of the
// program's signal handlers. As it sends no SIGCHLD either, the program's `wait` does not see it.
static void run_child(struct errand *errand)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t child = clone_unobserved(
        mount_in_child, errand->stack + STACK_BYTES,
        CLONE_VM | CLONE_VFORK | CLONE_FILES | CLONE_NEWUSER | CLONE_NEWNS, errand);
    if (child < 0)
        errand->root = -errno;
    else
        waitpid(child, NULL, (int)__WCLONE);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static int mount_root(void)
{
    struct errand *errand = aligned_alloc(SHMWIN_LINE, sizeof *errand);
    if (!errand)
        return -ENOMEM;
    errand->users = map_to_itself(geteuid());
    errand->groups = map_to_itself(getegid());
    errand->root = -ECHILD; // stays if the child is killed
    run_child(errand);
    int fd = errand->root;
    free(errand);
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) != 0) {
        close(fd);
        return -ENOMEM;
    }
    root_device = fd < 0 ? 0 : status.st_dev;
    return fd;
}

// Whether `root` is still ours, or a negative errno. A program may have closed all descriptors, and
// opened something else under this number.
static int check_root(void)
{
    struct stat status;
    if (root < 0)
        return false;
    if (fstat(root, &status) != 0)
        return errno == EBADF ? false : -errno;
    return status.st_dev == root_device && S_ISDIR(status.st_mode);
}

int shmwin_tmpfs_root(void)
{
    pthread_mutex_lock(&mutex);
    int is_ours = check_root();
    if (!is_ours)
        root = mount_root();
    int fd = is_ours < 0 ? is_ours : root;
    pthread_mutex_unlock(&mutex);
    return fd;
}

void shmwin_tmpfs_close(void)
{
    pthread_mutex_lock(&mutex);
    if (check_root() > 0)
        close(root);
    root = -1;
    pthread_mutex_unlock(&mutex);
}
