#include "shmem/share/file_range.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define NARROWEST_EXTENT ((size_t)8 << 20)

enum {
    NO_DESCRIPTOR = -1,
    MOST_KEPT = 1024,
    WIDENING_BITS = 2,
    MOST_WIDENINGS = 4,
    PARTS_OF_LIMIT = 8, // the program counts on the address space that it would have without us
};

// A mapping of an aligned part of a backing file. It never goes stale: whatever the owner keeps at
// those addresses, now or later, lies at these offsets.
struct shmwin_extent {
    uint64_t file_id;
    size_t offset, bytes;
    const struct shmwin_view_keeper *keeper; // one that has it, so that it need not search; or NULL
    char *base;
    size_t holders;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *extents;
static size_t mapped_bytes;

struct shmwin_file_range shmwin_segment_range(const struct shmwin_segment *segment,
                                              const void *base, size_t bytes)
{
    return (struct shmwin_file_range){
        .file = {.id = segment->id, .fd = NO_DESCRIPTOR},
        .offset = (uintptr_t)base - (uintptr_t)segment->base,
        .start = (uintptr_t)base,
        .end = (uintptr_t)base + bytes,
    };
}

struct shmwin_file_range shmwin_range_in_segment(const void *base, size_t bytes)
{
    struct shmwin_segment *segment = shmwin_segment_containing(base, bytes);
    if (!segment)
        return (struct shmwin_file_range){0};
    struct shmwin_file_range file_range = shmwin_segment_range(segment, base, bytes);
    shmwin_segment_release(segment);
    return file_range;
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

static void release_extent(struct shmwin_extent *extent)
{
    if (--extent->holders > 0)
        return;
    tdelete(extent, &extents, compare_extents);
    munmap(extent->base, extent->bytes);
    mapped_bytes -= extent->bytes;
    free(extent);
}

static void release_kept(struct shmwin_view_keeper *keeper)
{
    while (keeper->count > 0) {
        struct shmwin_extent *extent = keeper->extents[--keeper->count];
        if (extent->keeper == keeper)
            extent->keeper = NULL;
        release_extent(extent);
    }
}

static bool is_kept(const struct shmwin_view_keeper *keeper, const struct shmwin_extent *extent)
{
    for (size_t i = 0; extent->keeper != keeper && i < keeper->count; i++)
        if (keeper->extents[i] == extent)
            return true;
    return extent->keeper == keeper;
}

static void keep(struct shmwin_view_keeper *keeper, struct shmwin_extent *extent)
{
    if (is_kept(keeper, extent) ||
        (!keeper->extents &&
         !(keeper->extents = malloc(MOST_KEPT * sizeof(struct shmwin_extent *)))))
        return;
    if (keeper->count == MOST_KEPT) {
        release_kept(keeper);
        keeper->widenings += keeper->widenings < MOST_WIDENINGS;
    }
    keeper->extents[keeper->count++] = extent;
    extent->keeper = keeper;
    extent->holders++;
}

static bool has_room_for(size_t bytes)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0 &&
           mapped_bytes + bytes <= limit.rlim_cur / PARTS_OF_LIMIT;
}

// Like mmap, returns MAP_FAILED.
static char *map_file(struct shmwin_handle file, const struct shmwin_extent *key)
{
    int fd = has_room_for(key->bytes) ? shmwin_file_open(file) : -1;
    if (fd < 0)
        return MAP_FAILED;
    char *base = mmap(NULL, key->bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)key->offset);
    close(fd);
    // An extent holds more of the owner's memory than it has exposed.
    if (base != MAP_FAILED)
        madvise(base, key->bytes, MADV_DONTDUMP);
    return base;
}

static struct shmwin_extent *add_extent(struct shmwin_handle file, const struct shmwin_extent *key)
{
    char *base = map_file(file, key);
    if (base == MAP_FAILED)
        return NULL;
    struct shmwin_extent *extent = malloc(sizeof *extent);
    if (extent) {
        *extent = *key;
        extent->base = base;
        if (tsearch(extent, &extents, compare_extents)) {
            mapped_bytes += key->bytes;
            return extent;
        }
    }
    free(extent);
    munmap(base, key->bytes);
    return NULL;
}

static void view_backing(const struct shmwin_file_range *file_range,
                         struct shmwin_view_keeper *keeper, struct shmwin_view *view)
{
    pthread_mutex_lock(&mutex);
    size_t width = NARROWEST_EXTENT << (keeper ? keeper->widenings * WIDENING_BITS : 0);
    struct shmwin_extent key = {.file_id = file_range->file.id,
                                .offset = file_range->offset & ~(width - 1)};
    key.bytes = shmwin_round_up(
        file_range->offset - key.offset + (file_range->end - file_range->start), width);
    struct shmwin_extent **found = tfind(&key, &extents, compare_extents);
    struct shmwin_extent *extent = found ? *found : add_extent(file_range->file, &key);
    if (extent) {
        extent->holders++;
        *view =
            (struct shmwin_view){extent->base + (file_range->offset - key.offset), NULL, extent};
    }
    if (extent && keeper)
        keep(keeper, extent);
    pthread_mutex_unlock(&mutex);
}

static void view_segment(const struct shmwin_file_range *file_range, struct shmwin_view *view)
{
    view->segment = shmwin_segment_by_id(file_range->file.id);
    if (view->segment)
        view->at = view->segment->base + file_range->offset;
}

bool shmwin_view_open(const struct shmwin_file_range *file_range, struct shmwin_view_keeper *keeper,
                      struct shmwin_view *view)
{
    *view = (struct shmwin_view){0};
    if (shmwin_range_is_private(file_range))
        return false;
    if (file_range->file.fd == NO_DESCRIPTOR)
        view_segment(file_range, view);
    else
        view_backing(file_range, keeper, view);
    return view->at != NULL;
}

void shmwin_view_close(struct shmwin_view *view)
{
    if (view->extent) {
        pthread_mutex_lock(&mutex);
        release_extent(view->extent);
        pthread_mutex_unlock(&mutex);
    }
    shmwin_segment_release(view->segment);
    *view = (struct shmwin_view){0};
}

void shmwin_view_keeper_clear(struct shmwin_view_keeper *keeper)
{
    pthread_mutex_lock(&mutex);
    release_kept(keeper);
    pthread_mutex_unlock(&mutex);
    free(keeper->extents);
    *keeper = (struct shmwin_view_keeper){0};
}
