#include "shmem/share/backing.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "shmem/memory/budget.h"
#include "shmem/share/snapshot.h"

static struct shmwin_backing *backings;

static bool is_open(const struct shmwin_backing *backing)
{
    return backing->file.id != 0;
}

static bool is_in_use(const struct shmwin_backing *backing)
{
    return is_open(backing) && (!LIST_EMPTY(&backing->ranges) || backing->has_leftovers);
}

static void close_file(struct shmwin_backing *backing)
{
    close(backing->file.fd);
    backing->file = (struct shmwin_handle){0};
}

static bool open_file(struct shmwin_backing *backing)
{
    struct shmwin_handle file;
    int result = shmwin_file_create(SHMWIN_ADDRESS_SPACE, &file);
    if (result >= 0)
        backing->file = file;
    if (result == -EFBIG)
        backing->retired = true;
    backing->commits = shmwin_overcommit_is_strict();
    return result >= 0;
}

struct shmwin_backed_range *shmwin_backing_add(struct shmwin_backing *backing, uintptr_t start,
                                               uintptr_t end)
{
    if (backing->retired || (!is_open(backing) && !open_file(backing)))
        return NULL;
    struct shmwin_backed_range *range = malloc(sizeof *range);
    if (!range)
        return NULL;
    *range = (struct shmwin_backed_range){.start = start, .end = end};
    LIST_INSERT_HEAD(&backing->ranges, range, link);
    return range;
}

void shmwin_backing_remove(struct shmwin_backed_range *range)
{
    LIST_REMOVE(range, link);
    free(range);
}

struct shmwin_backed_range *shmwin_backing_find(const struct shmwin_backing *backing,
                                                uintptr_t start, uintptr_t end)
{
    struct shmwin_backed_range *range = LIST_FIRST(&backing->ranges);
    while (range && (start < range->start || end > range->end))
        range = LIST_NEXT(range, link);
    return range;
}

void shmwin_backing_close(struct shmwin_backing *backing)
{
    if (is_open(backing) && !is_in_use(backing))
        close_file(backing);
}

bool shmwin_backing_map(const struct shmwin_backing *backing, uintptr_t start, uintptr_t end)
{
    int fd = backing->file.fd;
    return (!backing->commits || fallocate(fd, 0, (off_t)start, (off_t)(end - start)) == 0) &&
           mmap((void *)start, end - start, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd,
                (off_t)start) != MAP_FAILED;
}

bool shmwin_backing_write(const struct shmwin_backing *backing, uintptr_t start, uintptr_t end)
{
    while (start < end) {
        ssize_t written = pwrite(backing->file.fd, (void *)start, end - start, (off_t)start);
        if (written <= 0)
            return false;
        start += (size_t)written;
    }
    return true;
}

// Network libraries intercept this call to drop their registrations. A shared mapping loses no data
// by it.
void shmwin_backing_announce(uintptr_t start, uintptr_t end)
{
    madvise((void *)start, end - start, MADV_DONTNEED);
}

static void before_fork(void)
{
    for (struct shmwin_backing *backing = backings; backing; backing = backing->next) {
        pthread_mutex_lock(&backing->mutex);
        backing->snapshot = is_in_use(backing) ? shmwin_snapshot_take(backing->file.fd) : -1;
    }
}

static void after_fork(void)
{
    for (struct shmwin_backing *backing = backings; backing; backing = backing->next) {
        if (backing->snapshot >= 0)
            close(backing->snapshot);
        pthread_mutex_unlock(&backing->mutex);
    }
}

// If Linux does not tell where the file is mapped, the ranges are the best guess.
static void separate_child(struct shmwin_backing *backing)
{
    int fd = backing->file.fd, copy = backing->snapshot;
    struct shmwin_backed_range *range;
    backing->retired = is_in_use(backing);
    if (backing->retired && !shmwin_snapshot_adopt(fd, copy))
        LIST_FOREACH (range, &backing->ranges, link)
            shmwin_map_privately(copy >= 0 ? copy : fd, range->start, range->end, range->start);
    close_file(backing);
}

static void in_child(void)
{
    for (struct shmwin_backing *backing = backings; backing; backing = backing->next)
        if (is_open(backing))
            separate_child(backing);
    after_fork();
}

void shmwin_backing_init(struct shmwin_backing *backing)
{
    pthread_mutex_init(&backing->mutex, NULL);
    if (!backings && pthread_atfork(before_fork, after_fork, in_child) != 0) {
        backing->retired = true;
        return;
    }
    backing->next = backings;
    backings = backing;
}
