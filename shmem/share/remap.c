// Each open place is a tract of a mirror. Which pages have moved is asked of the kernel every time:
// programs do free memory before its window, and the addresses may then belong to something else.
#include "shmem/share/remap.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "shmem/memory/layout.h"
#include "shmem/share/mapping.h"
#include "shmem/share/mirror.h"

// Memory moves in steps, so that no more than this exists twice.
#define STEP ((size_t)16 << 20)

static struct shmwin_mirror mirror;
static size_t open_places;

__attribute__((constructor)) static void init_remap(void)
{
    shmwin_mirror_init(&mirror);
}

static bool copy_to_file(uintptr_t start, uintptr_t end)
{
    return shmwin_mirror_write(&mirror, start, end);
}

static bool move_step_in(uintptr_t start, uintptr_t end)
{
    if (!shmwin_mirror_erase(&mirror, start, end))
        return false;
    if (!shmwin_mapping_visit_used(start, end, copy_to_file) ||
        !shmwin_mirror_map(&mirror, start, end)) {
        shmwin_mirror_erase(&mirror, start, end);
        return false;
    }
    shmwin_mirror_announce(start, end);
    return true;
}

static bool move_in(uintptr_t start, uintptr_t end)
{
    for (; start < end; start += STEP)
        if (!move_step_in(start, shmwin_min(start + STEP, end)))
            return false;
    return true;
}

// mremap puts the copy in place at one stroke, so a reader never sees the pages empty.
static bool move_step_out(uintptr_t start, uintptr_t end, char *copy)
{
    if (!shmwin_mirror_read(&mirror, start, end, copy))
        return false;
    shmwin_mirror_announce(start, end);
    if (mremap(copy, end - start, end - start, MREMAP_MAYMOVE | MREMAP_FIXED, (void *)start) ==
        MAP_FAILED)
        return false;
    shmwin_mirror_erase(&mirror, start, end);
    return true;
}

// Goes downwards, so that the file's search for holes ends where the last step began. What cannot
// move stays in the file, where it works as before.
static void move_out(uintptr_t start, uintptr_t end)
{
    size_t left = end - start;
    char *copy = mmap(NULL, left, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (copy == MAP_FAILED)
        return;
    while (left > 0) {
        size_t rest = left - shmwin_min(left, STEP);
        if (!move_step_out(start + rest, start + left, copy + rest)) {
            munmap(copy, left);
            return;
        }
        left = rest;
    }
}

static bool share(uintptr_t start, uintptr_t end)
{
    for (uintptr_t stop = 0; start < end; start = stop) {
        enum shmwin_mapping_kind kind = shmwin_mapping_at(start, mirror.file.fd, &stop);
        if (kind == SHMWIN_MAPPING_MIRROR)
            continue;
        if (kind != SHMWIN_MAPPING_PLAIN || !move_in(start, shmwin_min(stop, end)))
            return false;
    }
    return true;
}

static void unshare_range(uintptr_t start, uintptr_t end)
{
    for (uintptr_t stop = 0; start < end; start = stop) {
        enum shmwin_mapping_kind kind = shmwin_mapping_at(start, mirror.file.fd, &stop);
        if (kind == SHMWIN_MAPPING_MIRROR)
            move_out(start, shmwin_min(stop, end));
        else if (kind == SHMWIN_MAPPING_PLAIN || kind == SHMWIN_MAPPING_NONE)
            shmwin_mirror_erase(&mirror, start, shmwin_min(stop, end));
    }
}

// The lowest start of a tract above `address`, or `limit`.
static uintptr_t next_start(uintptr_t address, uintptr_t limit)
{
    for (struct shmwin_tract *tract = LIST_FIRST(&mirror.tracts); tract;
         tract = LIST_NEXT(tract, link))
        if (tract->start > address)
            limit = shmwin_min(limit, tract->start);
    return limit;
}

static void drop_tract(struct shmwin_tract *tract)
{
    uintptr_t start = tract->start;
    uintptr_t end = tract->end;
    shmwin_mirror_remove(tract);
    while (start < end) {
        const struct shmwin_tract *other = shmwin_mirror_find(&mirror, start, start + 1);
        uintptr_t stop = other ? other->end : next_start(start, end);
        if (!other)
            unshare_range(start, stop);
        start = stop;
    }
}

// Writing beyond the limit raises SIGXFSZ, even in a file that is already that long.
static bool may_write_file(uintptr_t end)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && end <= limit.rlim_cur;
}

static bool hold(uintptr_t start, uintptr_t end)
{
    if (open_places == SHMWIN_REMAP_MOST || !may_write_file(end))
        return false;
    struct shmwin_tract *tract = shmwin_mirror_add(&mirror, start, end);
    if (!tract)
        return false;
    if (!share(start, end)) {
        drop_tract(tract);
        return false;
    }
    open_places++;
    return true;
}

struct shmwin_place shmwin_remap_open(const void *base, size_t bytes)
{
    struct shmwin_place place = {0};
    size_t page = shmwin_page_size();
    uintptr_t start = shmwin_round_up((uintptr_t)base, page);
    uintptr_t end = ((uintptr_t)base + bytes) & ~(page - 1);
    if (start >= end)
        return place;
    pthread_mutex_lock(&mirror.mutex);
    if (hold(start, end))
        place = shmwin_mirror_place(&mirror, start, end);
    pthread_mutex_unlock(&mirror.mutex);
    return place;
}

static struct shmwin_tract *tract_of(const struct shmwin_place *place)
{
    if (place->file.id != mirror.file.id)
        return NULL;
    struct shmwin_tract *tract = LIST_FIRST(&mirror.tracts);
    while (tract && (tract->start != place->start || tract->end != place->end))
        tract = LIST_NEXT(tract, link);
    return tract;
}

bool shmwin_remap_made(const struct shmwin_place *place)
{
    pthread_mutex_lock(&mirror.mutex);
    bool made = !shmwin_place_is_private(place) && place->file.id == mirror.file.id;
    pthread_mutex_unlock(&mirror.mutex);
    return made;
}

void shmwin_remap_close(const struct shmwin_place *place)
{
    if (shmwin_place_is_private(place))
        return;
    pthread_mutex_lock(&mirror.mutex);
    struct shmwin_tract *tract = tract_of(place);
    if (tract) {
        drop_tract(tract);
        open_places--;
    }
    pthread_mutex_unlock(&mirror.mutex);
}

void shmwin_remap_trim(void)
{
    pthread_mutex_lock(&mirror.mutex);
    shmwin_mirror_close(&mirror);
    pthread_mutex_unlock(&mirror.mutex);
}
