#include "shmem/share/file_range.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <sys/resource.h>
#include <unistd.h>

#define NARROWEST_EXTENT ((size_t)8 << 20)

enum {
    NO_DESCRIPTOR = -1,
    MOST_KEPT = 8192,
    MOST_DOUBLINGS = 12,
    MOST_EXTENTS = 16384, // a quarter of the mappings that Linux allows a process by default
    PARTS_OF_LIMIT = 8,   // views leave the program most of its address-space limit
};

// A mapping of an aligned part of a backing file. It never goes stale: whatever the owner keeps at
// those addresses, now or later, lies at these offsets.
struct shmwin_extent {
    struct mapped_file *file;
    LIST_ENTRY(shmwin_extent) link;
    size_t offset, bytes;
    // A keeper that holds this extent, or NULL. It saves that keeper a search.
    const struct shmwin_view_keeper *keeper;
    char *base;
    size_t holders;
};

// A peer's backing file, for as long as any of it is mapped here.
struct mapped_file {
    uint64_t id;
    LIST_HEAD(, shmwin_extent) extents;
    size_t count;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *files; // a search tree
static size_t mapped_bytes, extent_count;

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

static int compare_files(const void *left, const void *right)
{
    const struct mapped_file *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

static struct mapped_file *find_or_add_file(uint64_t id)
{
    struct mapped_file **found = tfind(&(struct mapped_file){.id = id}, &files, compare_files);
    if (found)
        return *found;
    struct mapped_file *file = malloc(sizeof *file);
    if (!file)
        return NULL;
    *file = (struct mapped_file){.id = id};
    if (tsearch(file, &files, compare_files))
        return file;
    free(file);
    return NULL;
}

static void drop_if_unmapped(struct mapped_file *file)
{
    if (file->count > 0)
        return;
    tdelete(file, &files, compare_files);
    free(file);
}

static void release_extent(struct shmwin_extent *extent)
{
    if (--extent->holders > 0)
        return;
    munmap(extent->base, extent->bytes);
    mapped_bytes -= extent->bytes;
    extent_count--;
    LIST_REMOVE(extent, link);
    extent->file->count--;
    drop_if_unmapped(extent->file);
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
    if (keeper->count == MOST_KEPT)
        release_kept(keeper);
    keeper->extents[keeper->count++] = extent;
    extent->keeper = keeper;
    extent->holders++;
}

static bool has_room_for(size_t bytes)
{
    struct rlimit limit;
    return extent_count < MOST_EXTENTS && getrlimit(RLIMIT_AS, &limit) == 0 &&
           mapped_bytes + bytes <= limit.rlim_cur / PARTS_OF_LIMIT;
}

// Like mmap, returns MAP_FAILED.
static char *map_part(struct shmwin_handle handle, size_t offset, size_t bytes)
{
    int fd = has_room_for(bytes) ? shmwin_file_open(handle) : -1;
    if (fd < 0)
        return MAP_FAILED;
    char *base = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)offset);
    close(fd);
    // An extent covers more than the owner has exposed, which should stay out of our core dumps.
    if (base != MAP_FAILED)
        madvise(base, bytes, MADV_DONTDUMP);
    return base;
}

static size_t end_offset(const struct shmwin_file_range *file_range)
{
    return file_range->offset + (file_range->end - file_range->start);
}

// Both ends of the extent are multiples of `width`.
static struct shmwin_extent *add_extent(struct mapped_file *file,
                                        const struct shmwin_file_range *file_range, size_t width)
{
    size_t offset = file_range->offset & ~(width - 1);
    size_t bytes = shmwin_round_up(end_offset(file_range), width) - offset;
    struct shmwin_extent *extent = malloc(sizeof *extent);
    char *base = extent ? map_part(file_range->file, offset, bytes) : MAP_FAILED;
    if (base == MAP_FAILED) {
        free(extent);
        return NULL;
    }
    *extent = (struct shmwin_extent){.file = file, .offset = offset, .bytes = bytes, .base = base};
    LIST_INSERT_HEAD(&file->extents, extent, link);
    file->count++;
    extent_count++;
    mapped_bytes += bytes;
    return extent;
}

// Each further extent of a file is twice as wide, so their number grows with the logarithm of the
// peer's memory and not with the number of windows.
static struct shmwin_extent *find_or_add_extent(const struct shmwin_file_range *file_range)
{
    struct mapped_file *file = find_or_add_file(file_range->file.id);
    if (!file)
        return NULL;
    struct shmwin_extent *extent;
    LIST_FOREACH (extent, &file->extents, link)
        if (extent->offset <= file_range->offset &&
            end_offset(file_range) <= extent->offset + extent->bytes)
            return extent;
    size_t width = NARROWEST_EXTENT << shmwin_min(file->count, MOST_DOUBLINGS);
    while (!(extent = add_extent(file, file_range, width)) && width > NARROWEST_EXTENT)
        width /= 2;
    drop_if_unmapped(file);
    return extent;
}

static void view_backing(const struct shmwin_file_range *file_range,
                         struct shmwin_view_keeper *keeper, struct shmwin_view *view)
{
    pthread_mutex_lock(&mutex);
    struct shmwin_extent *extent = find_or_add_extent(file_range);
    if (extent) {
        extent->holders++;
        *view = (struct shmwin_view){extent->base + (file_range->offset - extent->offset), NULL,
                                     extent};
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
