#include "shmem/memory/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

// The id is part of the name, so that a peer can identify the file without opening it.
#define FILE_NAME "shmwin-%016" PRIx64

enum { NAME_BYTES = 64 };

static int prepare(int fd, size_t bytes)
{
    if (fchmod(fd, S_IRUSR | S_IWUSR) != 0 || fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) != 0)
        return -errno;
    return shmwin_file_grow(fd, bytes);
}

int shmwin_file_create(size_t bytes, struct shmwin_ticket *ticket)
{
    uint64_t id = 0;
    if (getrandom(&id, sizeof id, 0) < 0)
        return -errno;
    id |= 1;

    char name[NAME_BYTES];
    snprintf(name, sizeof name, FILE_NAME, id);
    int fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return -errno;
    int error = prepare(fd, bytes);
    if (error) {
        close(fd);
        return error;
    }
    *ticket = (struct shmwin_ticket){.id = id, .pid = getpid(), .fd = fd};
    return fd;
}

int shmwin_file_open(struct shmwin_ticket ticket)
{
    char path[NAME_BYTES];
    char expected[NAME_BYTES];
    char found[NAME_BYTES] = "";
    snprintf(path, sizeof path, "/proc/%" PRId32 "/fd/%" PRId32, ticket.pid, ticket.fd);
    snprintf(expected, sizeof expected, "/memfd:" FILE_NAME " (deleted)", ticket.id);
    if (readlink(path, found, sizeof found - 1) < 0)
        return errno == ENOENT ? -ESRCH : -errno;
    if (strcmp(found, expected) != 0)
        return -ESRCH;

    int fd = open(path, O_RDWR | O_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

static bool holds(int fd, size_t bytes)
{
    struct stat status;
    return fstat(fd, &status) == 0 && (size_t)status.st_size >= bytes;
}

int shmwin_file_grow(int fd, size_t bytes)
{
    if (bytes == 0)
        return 0;
    if (bytes > PTRDIFF_MAX)
        return -EOVERFLOW;

    // Past this limit the kernel would send SIGXFSZ.
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0)
        return -errno;
    if (bytes > limit.rlim_cur)
        return -EFBIG;

    if (ftruncate(fd, (off_t)bytes) == 0)
        return 0;
    // The seal refuses the call if the file is longer already.
    int error = -errno;
    return holds(fd, bytes) ? 0 : error;
}
