// System calls on window memory. Linux does not fault on a page that the checker has protected, but
// fails the call with EFAULT, so sampling pauses for any call that may reach such a page. Those
// that move data are also checked, as a load or store of their bytes.
#include "osc_sm/tools/check/system/system.h"

#include <aio.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

// The hooks that have paused sampling, or NULL.
typedef const struct shmwin_hooks *pause_token;

static pause_token pause_for(const void *start, size_t bytes)
{
    int error = errno;
    const struct shmwin_hooks *hooks =
        shmwin_check_runtime.is_sampling ? shmwin_hooks_for(start, bytes) : NULL;
    hooks = hooks && hooks->pause_sampling((uintptr_t)start, bytes) ? hooks : NULL;
    errno = error;
    return hooks;
}

static pause_token pause_for_all(void)
{
    return pause_for(NULL, PTRDIFF_MAX);
}

static void resume(pause_token pause)
{
    int error = errno;
    if (pause)
        pause->resume_sampling();
    errno = error;
}

static void check(const void *start, ssize_t bytes, bool writes, const void *caller)
{
    int error = errno;
    const struct shmwin_hooks *hooks = bytes > 0 ? shmwin_hooks_for(start, (size_t)bytes) : NULL;
    if (hooks)
        hooks->check_transfer((uintptr_t)start, (size_t)bytes, writes, caller);
    errno = error;
}

enum { READS = false, WRITES = true }; // the buffer

// `moved` is in terms of `result`.
#define TRANSFER(type, name, writes, most, moved, arguments, ...) \
    INTERPOSE(type, name, __VA_ARGS__) \
    { \
        pause_token pause = pause_for(buffer, most); \
        type result = NEXT(name) arguments; \
        check(buffer, (ssize_t)(moved), writes, __builtin_return_address(0)); \
        resume(pause); \
        return result; \
    }
#define ON_FILE(name, writes) \
    TRANSFER(ssize_t, name, writes, bytes, result, (fd, buffer, bytes), int fd, void *buffer, \
             size_t bytes)
#define ON_FILE_WITH(name, writes, arguments, ...) \
    TRANSFER(ssize_t, name, writes, bytes, result, (fd, buffer, bytes, UNPACK arguments), int fd, \
             void *buffer, size_t bytes, __VA_ARGS__)
#define ON_STREAM(name, writes) \
    TRANSFER(size_t, name, writes, (size * count), (size * result), (buffer, size, count, file), \
             void *buffer, size_t size, size_t count, FILE *file)
#define ON_FORTIFIED_STREAM(name) \
    TRANSFER(size_t, name, WRITES, (size * count), (size * result), \
             (buffer, room, size, count, file), void *buffer, size_t room, size_t size, \
             size_t count, FILE *file)

ON_FILE(read, WRITES)
ON_FILE(write, READS)
ON_FILE_WITH(pread, WRITES, (offset), off_t offset)
ON_FILE_WITH(pread64, WRITES, (offset), off_t offset)
ON_FILE_WITH(pwrite, READS, (offset), off_t offset)
ON_FILE_WITH(pwrite64, READS, (offset), off_t offset)
ON_FILE_WITH(send, READS, (flags), int flags)
ON_FILE_WITH(sendto, READS, (flags, to, length), int flags, const void *to, socklen_t length)
ON_FILE_WITH(__read_chk, WRITES, (room), size_t room)
ON_FILE_WITH(__pread_chk, WRITES, (offset, room), off_t offset, size_t room)
ON_FILE_WITH(__pread64_chk, WRITES, (offset, room), off_t offset, size_t room)
ON_STREAM(fread, WRITES)
ON_STREAM(fread_unlocked, WRITES)
ON_STREAM(fwrite, READS)
ON_STREAM(fwrite_unlocked, READS)
ON_FORTIFIED_STREAM(__fread_chk)
ON_FORTIFIED_STREAM(__fread_unlocked_chk)
TRANSFER(ssize_t, getrandom, WRITES, bytes, result, (buffer, bytes, flags), void *buffer,
         size_t bytes, unsigned flags)
// With MSG_TRUNC, the result is not what was written.
TRANSFER(ssize_t, recv, WRITES, bytes, flags &MSG_TRUNC ? 0 : result, (fd, buffer, bytes, flags),
         int fd, void *buffer, size_t bytes, int flags)

// A list that is not there is for Linux to refuse.
static pause_token pause_for_list(const struct iovec *list, size_t count)
{
    if (!shmwin_check_runtime.is_sampling || !list || count > IOV_MAX)
        return NULL;
    pause_token pause = pause_for(list, count * sizeof *list);
    for (size_t i = 0; !pause && i < count; i++)
        pause = pause_for(list[i].iov_base, list[i].iov_len);
    return pause;
}

static void check_list(const struct iovec *list, ssize_t bytes, bool writes, const void *caller)
{
    for (; shmwin_check_runtime.hooks && bytes > 0; bytes -= (ssize_t)list++->iov_len)
        check(list->iov_base, (ssize_t)shmwin_min(list->iov_len, (size_t)bytes), writes, caller);
}

#define ON_LIST(name, writes, arguments, ...) \
    INTERPOSE(ssize_t, name, int fd, const struct iovec *list, __VA_ARGS__) \
    { \
        pause_token pause = pause_for_list(list, (size_t)count); \
        ssize_t result = NEXT(name)(fd, list, UNPACK arguments); \
        check_list(list, result, writes, __builtin_return_address(0)); \
        resume(pause); \
        return result; \
    }
#define ON_LISTS(verb, writes) \
    ON_LIST(verb##v, writes, (count), int count) \
    ON_LIST(p##verb##v, writes, (count, offset), int count, off_t offset) \
    ON_LIST(p##verb##v64, writes, (count, offset), int count, off_t offset) \
    ON_LIST(p##verb##v2, writes, (count, offset, flags), int count, off_t offset, int flags) \
    ON_LIST(p##verb##v64v2, writes, (count, offset, flags), int count, off_t offset, int flags)
ON_LISTS(read, WRITES)
ON_LISTS(write, READS)

#define PAUSING(type, name, begin_pause, arguments, ...) \
    INTERPOSE(type, name, __VA_ARGS__) \
    { \
        pause_token pause = begin_pause; \
        type result = NEXT(name) arguments; \
        resume(pause); \
        return result; \
    }
#define ON_MESSAGE(name) \
    PAUSING(ssize_t, name, message ? pause_for_list(message->msg_iov, message->msg_iovlen) : NULL, \
            (fd, message, flags), int fd, struct msghdr *message, int flags)
#define ON_PROCESS(name) \
    PAUSING(ssize_t, name, pause_for_list(list, count), \
            (pid, list, count, remote, remote_count, flags), pid_t pid, const struct iovec *list, \
            size_t count, const struct iovec *remote, size_t remote_count, unsigned long flags)
ON_MESSAGE(sendmsg)
ON_MESSAGE(recvmsg)
ON_PROCESS(process_vm_readv)
ON_PROCESS(process_vm_writev)

// The others take up to six integers and pointers, some of them through "...". Each is passed on
// with the six registers that hold those, and any of them may be an address.
#define SIX long a, long b, long c, long d, long e, long f

static pause_token pause_for_any(SIX)
{
    const long arguments[] = {a, b, c, d, e, f};
    pause_token pause = NULL;
    for (size_t i = 0; !pause && i < SHMWIN_COUNT_OF(arguments); i++)
        pause = pause_for((const void *)arguments[i], 1);
    return pause;
}

#define TAKES_ADDRESSES(name) \
    PAUSING(long, name, pause_for_any(a, b, c, d, e, f), (a, b, c, d, e, f), SIX)
#define HIDES_ADDRESSES(name) PAUSING(long, name, pause_for_all(), (a, b, c, d, e, f), SIX)

// clang-format off
#define PLAIN_CALLS(X) \
    X(open) X(open64) X(openat) X(openat64) X(__open_2) X(__open64_2) X(creat) X(creat64) \
    X(fopen) X(fopen64) X(freopen) X(freopen64) X(opendir) X(shm_open) X(mkstemp) X(mkdtemp) \
    X(stat) X(stat64) X(lstat) X(lstat64) X(fstat) X(fstat64) X(fstatat) X(fstatat64) X(statx) \
    X(statfs) X(statvfs) X(access) X(faccessat) X(readlink) X(getcwd) X(chdir) X(mkdir) X(rmdir) \
    X(unlink) X(remove) X(rename) X(link) X(symlink) X(chmod) X(truncate) X(truncate64) \
    X(system) X(popen) X(execv) X(execve) X(execvp) X(pipe) X(pipe2) X(socketpair) X(poll) \
    X(select) X(nanosleep) X(getrusage) X(getrlimit) X(times) X(uname) X(gethostname) \
    X(getentropy) X(waitpid) X(recvfrom) X(__recv_chk) X(__recvfrom_chk) X(mlock) X(munlock) \
    X(getsockname) X(bind) X(connect) X(accept) X(mq_send) X(mq_receive) X(msgsnd) X(msgrcv)
PLAIN_CALLS(TAKES_ADDRESSES)
HIDES_ADDRESSES(ioctl) HIDES_ADDRESSES(vmsplice) HIDES_ADDRESSES(sendmmsg) HIDES_ADDRESSES(recvmmsg)
    // clang-format on

    enum {
        IO_URING_SETUP = 425
    }; // newer than our oldest headers

INTERPOSE(long, syscall, long number, SIX)
{
    bool has_list = number == SYS_readv || number == SYS_writev || number == SYS_preadv ||
                    number == SYS_pwritev || number == SYS_sendmsg || number == SYS_recvmsg ||
                    number == SYS_process_vm_readv || number == SYS_process_vm_writev;
    bool makes_queue = number == SYS_io_setup || number == IO_URING_SETUP;
    if (makes_queue)
        shmwin_check_runtime.forbids_sampling = true;
    pause_token pause = has_list || makes_queue ? pause_for_all() : pause_for_any(a, b, c, d, e, f);
    long result = NEXT(syscall)(number, a, b, c, d, e, f);
    resume(pause);
    return result;
}

// These outlast the call, so sampling never resumes.
#define ENDING(name, begin_pause, arguments, ...) \
    INTERPOSE(int, name, __VA_ARGS__) \
    { \
        (void)(begin_pause); \
        return NEXT(name) arguments; \
    }
#define ASYNCHRONOUS(name) \
    ENDING(name, pause_for((void *)request->aio_buf, request->aio_nbytes), (request), \
           struct aiocb *request)
#define ASYNCHRONOUS_LIST(name) \
    ENDING(name, pause_for_all(), (mode, list, count, event), int mode, void *list, int count, \
           void *event)
ASYNCHRONOUS(aio_read)
ASYNCHRONOUS(aio_read64)
ASYNCHRONOUS(aio_write)
ASYNCHRONOUS(aio_write64)
ASYNCHRONOUS_LIST(lio_listio)
ASYNCHRONOUS_LIST(lio_listio64)
ENDING(mprotect, pause_for(start, bytes), (start, bytes, protection), void *start, size_t bytes,
       int protection)

// A lock that processes share sleeps on a futex, which Linux must be able to read on any rank.
// Open MPI makes such locks too, but not in windows.
static void note_sharing(int is_shared)
{
    const struct shmwin_hooks *hooks = is_shared ? shmwin_hooks_of(&shmwin_check_runtime) : NULL;
    if (hooks && !shmwin_check_runtime.thread()->mpi_calls)
        hooks->end_sampling();
}

#define SHARING(name) \
    ENDING(name, note_sharing(is_shared), (attributes, is_shared), void *attributes, int is_shared)
SHARING(pthread_mutexattr_setpshared)
SHARING(pthread_rwlockattr_setpshared)
SHARING(pthread_barrierattr_setpshared)
ENDING(sem_init, note_sharing(is_shared), (semaphore, is_shared, value), void *semaphore,
       int is_shared, unsigned value)
