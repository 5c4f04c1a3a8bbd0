#include "shmem/share/mirror.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "shmem/memory/budget.h"
#include "shmem/share/fork.h"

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
    int result = shmwin_file_create(SHMWIN_ADDRESS_SPACE, &file);
    if (result >= 0)
        mirror->file = file;
    if (result == -EFBIG)
        mirror->retired = true;
    mirror->commits = shmwin_overcommit_is_strict();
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

bool shmwin_mirror_map(const struct shmwin_mirror *mirror, uintptr_t start, uintptr_t end)
{
    int fd = mirror->file.fd;
    return (!mirror->commits || fallocate(fd, 0, (off_t)start, (off_t)(end - start)) == 0) &&
           mmap((void *)start, end - start, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd,
                (off_t)start) != MAP_FAILED;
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

// They intercept this call to drop their registrations. A shared mapping loses no data by it.
void shmwin_mirror_announce(uintptr_t start, uintptr_t end)
{
    madvise((void *)start, end - start, MADV_DONTNEED);
}

static bool before_fork(void)
{
    bool any = false;
    for (struct shmwin_mirror *mirror = mirrors; mirror; mirror = mirror->next) {
        pthread_mutex_lock(&mirror->mutex);
        if (!LIST_EMPTY(&mirror->tracts))
            shmwin_snapshot_take(&mirror->snapshot, mirror->file.fd);
        any |= mirror->snapshot.count > 0;
    }
    return any;
}

static void in_parent(void)
{
    for (struct shmwin_mirror *mirror = mirrors; mirror; mirror = mirror->next) {
        shmwin_snapshot_drop(&mirror->snapshot);
        pthread_mutex_unlock(&mirror->mutex);
    }
}

// If the kernel did not tell where the file is mapped, the tracts are the best guess.
static void separate_child(struct shmwin_mirror *mirror)
{
    struct shmwin_tract *tract;
    if (mirror->snapshot.is_blind)
        LIST_FOREACH (tract, &mirror->tracts, link)
            shmwin_map_privately(mirror->file.fd, tract->start, tract->end, tract->start);
    shmwin_snapshot_adopt(&mirror->snapshot, mirror->file.fd);
    mirror->retired = !LIST_EMPTY(&mirror->tracts);
    close_file(mirror);
}

static void in_child(void)
{
    for (struct shmwin_mirror *mirror = mirrors; mirror; mirror = mirror->next) {
        if (is_open(mirror))
            separate_child(mirror);
        pthread_mutex_unlock(&mirror->mutex);
    }
}

void shmwin_mirror_init(struct shmwin_mirror *mirror)
{
    static const struct shmwin_fork_handlers handlers = {before_fork, in_parent, in_child};
    pthread_mutex_init(&mirror->mutex, NULL);
    if (!mirrors && !shmwin_fork_register(&handlers)) {
        mirror->retired = true;
        return;
    }
    mirror->next = mirrors;
    mirrors = mirror;
}
