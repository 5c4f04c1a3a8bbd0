#include "shmem/share/mirror.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shmem/memory/budget.h"

#define ADDRESS_SPACE ((size_t)1 << 57)

enum { STAT_BLOCK = 512 };

static struct shmwin_mirror *mirrors;

static bool is_open(const struct shmwin_mirror *mirror)
{
    return mirror->file.id != 0;
}

static void close_file(struct shmwin_mirror *mirror)
{
    close(mirror->file.fd);
    mirror->file = (struct shmwin_ticket){0};
}

static bool open_file(struct shmwin_mirror *mirror)
{
    struct shmwin_ticket file;
    int result = shmwin_file_create(ADDRESS_SPACE, &file);
    if (result >= 0)
        mirror->file = file;
    if (result == -EFBIG)
        mirror->retired = true;
    return result >= 0;
}

struct shmwin_tract *shmwin_mirror_add(struct shmwin_mirror *mirror, uintptr_t start, uintptr_t end)
{
    if (mirror->retired || (!is_open(mirror) && !open_file(mirror)))
        return NULL;
    struct shmwin_tract *tract = malloc(sizeof *tract);
    if (!tract)
        return NULL;
    *tract = (struct shmwin_tract){.start = start, .end = end};
    LIST_INSERT_HEAD(&mirror->tracts, tract, link);
    return tract;
}

void shmwin_mirror_remove(struct shmwin_tract *tract)
{
    LIST_REMOVE(tract, link);
    free(tract);
}

struct shmwin_tract *shmwin_mirror_find(const struct shmwin_mirror *mirror, uintptr_t start,
                                        uintptr_t end)
{
    struct shmwin_tract *tract = LIST_FIRST(&mirror->tracts);
    while (tract && (start < tract->start || end > tract->end))
        tract = LIST_NEXT(tract, link);
    return tract;
}

void shmwin_mirror_close(struct shmwin_mirror *mirror)
{
    if (is_open(mirror) && LIST_EMPTY(&mirror->tracts))
        close_file(mirror);
}

static bool map_file(const struct shmwin_mirror *mirror, uintptr_t start, uintptr_t end, int flags)
{
    return mmap((void *)start, end - start, PROT_READ | PROT_WRITE, flags | MAP_FIXED,
                mirror->file.fd, (off_t)start) != MAP_FAILED;
}

bool shmwin_mirror_map(const struct shmwin_mirror *mirror, uintptr_t start, uintptr_t end)
{
    return map_file(mirror, start, end, MAP_SHARED);
}

bool shmwin_mirror_write(const struct shmwin_mirror *mirror, uintptr_t start, uintptr_t end)
{
    while (start < end) {
        ssize_t written = pwrite(mirror->file.fd, (void *)start, end - start, (off_t)start);
        if (written <= 0)
            return false;
        start += (size_t)written;
    }
    return true;
}

static bool read_all(int fd, size_t start, size_t end, char *to)
{
    while (start < end) {
        ssize_t got = pread(fd, to, end - start, (off_t)start);
        if (got <= 0)
            return false;
        start += (size_t)got;
        to += got;
    }
    return true;
}

bool shmwin_mirror_read(const struct shmwin_mirror *mirror, uintptr_t start, uintptr_t end,
                        char *to)
{
    int fd = mirror->file.fd;
    for (off_t hole = (off_t)start; hole < (off_t)end;) {
        off_t data = lseek(fd, hole, SEEK_DATA);
        if (data < 0)
            return errno == ENXIO;
        if (data >= (off_t)end)
            break;
        hole = lseek(fd, data, SEEK_HOLE);
        if (hole < 0 ||
            !read_all(fd, (size_t)data, shmwin_min((size_t)hole, end), to + ((size_t)data - start)))
            return false;
    }
    return true;
}

bool shmwin_mirror_erase(const struct shmwin_mirror *mirror, uintptr_t start, uintptr_t end)
{
    return fallocate(mirror->file.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)start,
                     (off_t)(end - start)) == 0;
}

// They intercept this call to drop their registrations. A shared mapping loses no data by it.
void shmwin_mirror_announce(uintptr_t start, uintptr_t end)
{
    madvise((void *)start, end - start, MADV_DONTNEED);
}

// A fork is often just the way to an exec, and must not run the machine out of memory.
static bool can_afford_copy(const struct shmwin_mirror *mirror)
{
    struct stat status;
    return fstat(mirror->file.fd, &status) == 0 &&
           (size_t)status.st_blocks * STAT_BLOCK <= shmwin_budget().available / 2;
}

static void *copy_tract(const struct shmwin_mirror *mirror, const struct shmwin_tract *tract)
{
    size_t bytes = tract->end - tract->start;
    void *copy = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (copy == MAP_FAILED)
        return NULL;
    if (shmwin_mirror_read(mirror, tract->start, tract->end, copy))
        return copy;
    munmap(copy, bytes);
    return NULL;
}

// The parent makes the copies: once the child runs, the parent may have written again.
static void take_snapshots(struct shmwin_mirror *mirror)
{
    if (!is_open(mirror) || LIST_EMPTY(&mirror->tracts) || !can_afford_copy(mirror))
        return;
    for (struct shmwin_tract *tract = LIST_FIRST(&mirror->tracts); tract;
         tract = LIST_NEXT(tract, link))
        tract->snapshot = copy_tract(mirror, tract);
}

static void drop_snapshots(struct shmwin_mirror *mirror)
{
    for (struct shmwin_tract *tract = LIST_FIRST(&mirror->tracts); tract;
         tract = LIST_NEXT(tract, link)) {
        if (tract->snapshot)
            munmap(tract->snapshot, tract->end - tract->start);
        tract->snapshot = NULL;
    }
}

// Without a snapshot, the child's writes are still its own, but it may see the parent's later ones.
static void adopt_snapshots(struct shmwin_mirror *mirror)
{
    if (!is_open(mirror))
        return;
    for (struct shmwin_tract *tract = LIST_FIRST(&mirror->tracts); tract;
         tract = LIST_NEXT(tract, link)) {
        size_t bytes = tract->end - tract->start;
        if (!tract->snapshot || mremap(tract->snapshot, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
                                       (void *)tract->start) == MAP_FAILED)
            map_file(mirror, tract->start, tract->end, MAP_PRIVATE | MAP_NORESERVE);
        tract->snapshot = NULL;
    }
    mirror->retired = !LIST_EMPTY(&mirror->tracts);
    close_file(mirror);
}

static void before_fork(void)
{
    for (struct shmwin_mirror *mirror = mirrors; mirror; mirror = mirror->next) {
        pthread_mutex_lock(&mirror->mutex);
        take_snapshots(mirror);
    }
}

static void in_parent(void)
{
    for (struct shmwin_mirror *mirror = mirrors; mirror; mirror = mirror->next) {
        drop_snapshots(mirror);
        pthread_mutex_unlock(&mirror->mutex);
    }
}

static void in_child(void)
{
    for (struct shmwin_mirror *mirror = mirrors; mirror; mirror = mirror->next) {
        adopt_snapshots(mirror);
        pthread_mutex_unlock(&mirror->mutex);
    }
}

void shmwin_mirror_init(struct shmwin_mirror *mirror)
{
    pthread_mutex_init(&mirror->mutex, NULL);
    if (!mirrors && pthread_atfork(before_fork, in_parent, in_child) != 0) {
        mirror->retired = true;
        return;
    }
    mirror->next = mirrors;
    mirrors = mirror;
}
