#include "shmem/share/place.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <unistd.h>

#define GRANULE ((size_t)8 << 20)

enum { NO_DESCRIPTOR = -1, MOST_IDLE = 1024 };

// A mapping of whole granules of a mirror. It never goes stale: whatever the owner keeps at those
// addresses, now or later, lies at these offsets.
struct shmwin_extent {
    uint64_t file_id;
    size_t offset, bytes;
    char *base;
    size_t views;
    TAILQ_ENTRY(shmwin_extent) idle_link;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *extents;
static TAILQ_HEAD(, shmwin_extent) idle = TAILQ_HEAD_INITIALIZER(idle); // oldest first
static size_t idle_count;

struct shmwin_place shmwin_place_in_segment(const void *base, size_t bytes)
{
    struct shmwin_segment *segment = shmwin_segment_containing(base, bytes);
    if (!segment)
        return (struct shmwin_place){0};
    struct shmwin_place place = {
        .file = {.id = segment->id, .fd = NO_DESCRIPTOR},
        .offset = (uintptr_t)base - (uintptr_t)segment->base,
        .start = (uintptr_t)base,
        .end = (uintptr_t)base + bytes,
    };
    shmwin_segment_release(segment);
    return place;
}

static int order(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_extents(const void *left, const void *right)
{
    const struct shmwin_extent *a = left;
    const struct shmwin_extent *b = right;
    if (a->file_id != b->file_id)
        return order(a->file_id, b->file_id);
    return a->offset != b->offset ? order(a->offset, b->offset) : order(a->bytes, b->bytes);
}

static void leave_idle(struct shmwin_extent *extent)
{
    TAILQ_REMOVE(&idle, extent, idle_link);
    idle_count--;
}

static void keep_idle(size_t most)
{
    struct shmwin_extent *next = TAILQ_FIRST(&idle);
    while (idle_count > most) {
        struct shmwin_extent *oldest = next;
        next = TAILQ_NEXT(oldest, idle_link);
        leave_idle(oldest);
        tdelete(oldest, &extents, compare_extents);
        munmap(oldest->base, oldest->bytes);
        free(oldest);
    }
}

static char *map_granules(int fd, const struct shmwin_extent *key)
{
    return mmap(NULL, key->bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)key->offset);
}

// Like mmap, returns MAP_FAILED.
static char *map_file(struct shmwin_ticket file, const struct shmwin_extent *key)
{
    int fd = shmwin_file_open(file);
    if (fd < 0)
        return MAP_FAILED;
    char *base = map_granules(fd, key);
    if (base == MAP_FAILED && idle_count > 0) {
        keep_idle(0);
        base = map_granules(fd, key);
    }
    close(fd);
    // The granules hold more of the owner's memory than it has exposed.
    if (base != MAP_FAILED)
        madvise(base, key->bytes, MADV_DONTDUMP);
    return base;
}

static struct shmwin_extent *add_extent(struct shmwin_ticket file, const struct shmwin_extent *key)
{
    char *base = map_file(file, key);
    if (base == MAP_FAILED)
        return NULL;
    struct shmwin_extent *extent = malloc(sizeof *extent);
    if (extent) {
        *extent = *key;
        extent->base = base;
        if (tsearch(extent, &extents, compare_extents))
            return extent;
    }
    free(extent);
    munmap(base, key->bytes);
    return NULL;
}

static void view_mirror(const struct shmwin_place *place, struct shmwin_view *view)
{
    struct shmwin_extent key = {.file_id = place->file.id, .views = 1};
    key.offset = place->offset & ~(GRANULE - 1);
    key.bytes = shmwin_round_up(place->offset - key.offset + (place->end - place->start), GRANULE);

    pthread_mutex_lock(&mutex);
    struct shmwin_extent **found = tfind(&key, &extents, compare_extents);
    view->extent = found ? *found : add_extent(place->file, &key);
    if (found && view->extent->views++ == 0)
        leave_idle(view->extent);
    pthread_mutex_unlock(&mutex);

    if (view->extent)
        view->at = view->extent->base + (place->offset - key.offset);
}

static void view_segment(const struct shmwin_place *place, struct shmwin_view *view)
{
    view->segment = shmwin_segment_by_id(place->file.id);
    if (view->segment)
        view->at = view->segment->base + place->offset;
}

bool shmwin_view_open(const struct shmwin_place *place, struct shmwin_view *view)
{
    *view = (struct shmwin_view){0};
    if (shmwin_place_is_private(place))
        return false;
    if (place->file.fd == NO_DESCRIPTOR)
        view_segment(place, view);
    else
        view_mirror(place, view);
    return view->at != NULL;
}

static void release_extent(struct shmwin_extent *extent)
{
    pthread_mutex_lock(&mutex);
    if (--extent->views == 0) {
        TAILQ_INSERT_TAIL(&idle, extent, idle_link);
        idle_count++;
        keep_idle(MOST_IDLE);
    }
    pthread_mutex_unlock(&mutex);
}

void shmwin_view_close(struct shmwin_view *view)
{
    if (view->extent)
        release_extent(view->extent);
    shmwin_segment_release(view->segment);
    *view = (struct shmwin_view){0};
}

void shmwin_view_trim(void)
{
    pthread_mutex_lock(&mutex);
    keep_idle(0);
    pthread_mutex_unlock(&mutex);
}
