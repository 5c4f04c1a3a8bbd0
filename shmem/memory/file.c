#include "shmem/memory/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shmem/memory/linux.h"

// The id is part of the name, so that a peer can identify the file without opening it.
#define FILE_NAME "shmwin-%016" PRIx64

enum { NAME_BYTES = 64, MODE = S_IRUSR | S_IWUSR, NO_DIRECTORY = -1 };

// Makes a new file private and takes its name away, or seals it if it has none.
static bool secure(int fd, int directory, const char *name)
{
    bool is_done = directory == NO_DIRECTORY ? fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0
                                             : unlinkat(directory, name, 0) == 0;
    return is_done && fchmod(fd, MODE) == 0;
}

int shmwin_file_create_in(int directory, size_t bytes, struct shmwin_handle *handle)
{
    uint64_t id = 0;
    if (getrandom(&id, sizeof id, 0) < 0)
        return -errno;
    id |= 1;

    char name[NAME_BYTES];
    snprintf(name, sizeof name, FILE_NAME, id);
    int fd = directory == NO_DIRECTORY
                 ? memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING)
                 : openat(directory, name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, MODE);
    if (fd < 0)
        return -errno;
    int error = secure(fd, directory, name) ? shmwin_file_grow(fd, bytes) : -errno;
    if (error) {
        close(fd);
        return error;
    }
    *handle = (struct shmwin_handle){.id = id, .pid = getpid(), .fd = fd};
    return fd;
}

int shmwin_file_create(size_t bytes, struct shmwin_handle *handle)
{
    return shmwin_file_create_in(NO_DIRECTORY, bytes, handle);
}

int shmwin_file_open(struct shmwin_handle handle)
{
    char path[NAME_BYTES];
    char expected[NAME_BYTES];
    char found[NAME_BYTES] = "";
    snprintf(path, sizeof path, "/proc/%" PRId32 "/fd/%" PRId32, handle.pid, handle.fd);
    snprintf(expected, sizeof expected, FILE_NAME " (deleted)", handle.id);
    if (readlink(path, found, sizeof found - 1) < 0)
        return errno == ENOENT ? -ESRCH : -errno;
    if (!strstr(found, expected))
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

    // Past this limit Linux would send SIGXFSZ.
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

// Moves up to `bytes` from `at`, and returns how many as `read` does.
typedef ssize_t mover(int fd, off_t at, size_t bytes, uintptr_t to);

static bool move_data(int fd, size_t start, size_t end, mover *move, uintptr_t to)
{
    for (off_t at = (off_t)start, hole = at; at < (off_t)end;) {
        if (at == hole) {
            at = lseek(fd, hole, SEEK_DATA);
            if (at < 0 || at >= (off_t)end)
                return at >= 0 || errno == ENXIO;
            hole = lseek(fd, at, SEEK_HOLE);
        }
        ssize_t moved =
            hole < 0 ? -1 : move(fd, at, shmwin_min((size_t)hole, end) - (size_t)at, to);
        if (moved <= 0)
            return false;
        at += moved;
    }
    return true;
}

static ssize_t move_to_memory(int fd, off_t at, size_t bytes, uintptr_t offset_0)
{
    void *to = (void *)(offset_0 + (size_t)at);
    madvise(to, bytes, MADV_POPULATE_WRITE); // quicker than a fault for each page
    return pread(fd, to, bytes, at);
}

static ssize_t move_to_file(int fd, off_t at, size_t bytes, uintptr_t to)
{
    return lseek((int)to, at, SEEK_SET) < 0 ? -1 : sendfile((int)to, fd, &at, bytes);
}

bool shmwin_file_read(int fd, size_t start, size_t end, char *to)
{
    return move_data(fd, start, end, move_to_memory, (uintptr_t)to - start);
}

bool shmwin_file_copy(int fd, size_t start, size_t end, int to)
{
    return move_data(fd, start, end, move_to_file, (uintptr_t)to);
}

bool shmwin_file_erase(int fd, size_t start, size_t end)
{
    return fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)start,
                     (off_t)(end - start)) == 0;
}
