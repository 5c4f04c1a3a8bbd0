#include "shmem/memory/segment.h"

#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shmem/memory/huge.h"

static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
static void *tree_by_address;
static void *tree_by_id;

typedef int comparison(const void *, const void *);

// Ranges that overlap are equal.
static int compare_ranges(const void *left, const void *right)
{
    const struct shmwin_segment *a = left;
    const struct shmwin_segment *b = right;
    if ((uintptr_t)a->base < (uintptr_t)b->base)
        return (uintptr_t)b->base - (uintptr_t)a->base < a->bytes ? 0 : -1;
    return (uintptr_t)a->base - (uintptr_t)b->base < b->bytes ? 0 : 1;
}

static int compare_ids(const void *left, const void *right)
{
    const struct shmwin_segment *a = left;
    const struct shmwin_segment *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

// A file may be mapped more than once.
static int compare_ids_then_ranges(const void *left, const void *right)
{
    int order = compare_ids(left, right);
    return order ? order : compare_ranges(left, right);
}

static void delist(const struct shmwin_segment *segment)
{
    tdelete(segment, &tree_by_address, compare_ranges);
    tdelete(segment, &tree_by_id, compare_ids_then_ranges);
}

static bool enlist(const struct shmwin_segment *segment)
{
    pthread_mutex_lock(&registry_lock);
    bool listed = tsearch(segment, &tree_by_address, compare_ranges) &&
                  tsearch(segment, &tree_by_id, compare_ids_then_ranges);
    if (!listed)
        delist(segment);
    pthread_mutex_unlock(&registry_lock);
    return listed;
}

// Address space without access. Like mmap, these return MAP_FAILED and set errno.
static char *reserve(size_t bytes, size_t alignment)
{
    size_t page = shmwin_page_size(), length = shmwin_round_up(bytes, page);
    size_t slack = shmwin_max(alignment, page) - page;
    char *room = mmap(NULL, length + slack, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return MAP_FAILED;
    size_t before = -(uintptr_t)room & (slack + page - 1);
    if (before > 0)
        munmap(room, before);
    if (before < slack)
        munmap(room + before + length, slack - before);
    return room + before;
}

static char *map_aligned(int fd, size_t bytes, size_t alignment)
{
    const int access = PROT_READ | PROT_WRITE;
    // Linux itself aligns a file that can have huge pages to one.
    char *base = mmap(NULL, bytes, access, MAP_SHARED, fd, 0);
    if (base == MAP_FAILED || alignment <= 1 || (uintptr_t)base % alignment == 0)
        return base;
    munmap(base, bytes);
    char *room = reserve(bytes, alignment);
    if (room == MAP_FAILED || mmap(room, bytes, access, MAP_SHARED | MAP_FIXED, fd, 0) == room)
        return room;
    int error = errno;
    munmap(room, bytes);
    errno = error;
    return MAP_FAILED;
}

int shmwin_segment_map(int fd, uint64_t id, size_t bytes, size_t alignment,
                       struct shmwin_segment **segment)
{
    if (bytes > PTRDIFF_MAX)
        return -EOVERFLOW;
    char *base = map_aligned(fd, bytes, alignment);
    if (base == MAP_FAILED)
        return -errno;
    if (shmwin_huge_is_unasked())
        madvise(base, bytes, MADV_NOHUGEPAGE);

    struct shmwin_segment *made = malloc(sizeof *made);
    if (made)
        *made = (struct shmwin_segment){
            .base = base, .bytes = bytes, .alignment = alignment, .id = id, .holders = 1};
    if (!made || !enlist(made)) {
        free(made);
        munmap(base, bytes);
        return -ENOMEM;
    }
    *segment = made;
    return 0;
}

int shmwin_segment_allocate(size_t bytes, struct shmwin_segment **segment)
{
    size_t page = shmwin_page_size();
    struct shmwin_segment *made = calloc(1, sizeof *made + page + bytes);
    if (!made)
        return -ENOMEM;
    made->base = (char *)shmwin_round_up((uintptr_t)(made + 1), page);
    made->bytes = bytes;
    *segment = made;
    return 0;
}

static void advise_huge(const struct shmwin_segment *segment, char *base)
{
    const struct shmwin_huge_ranges *huge = &segment->huge;
    for (size_t i = 0; i < huge->count; i++)
        madvise(base + huge->of[i].offset, huge->of[i].bytes, MADV_HUGEPAGE);
}

void shmwin_segment_want_huge(struct shmwin_segment *segment,
                              const struct shmwin_huge_ranges *ranges)
{
    segment->huge = *ranges;
    advise_huge(segment, segment->base);
}

static struct shmwin_segment *hold(const struct shmwin_segment *key, void *const *tree,
                                   comparison *compare)
{
    pthread_mutex_lock(&registry_lock);
    struct shmwin_segment **node = tfind(key, tree, compare);
    struct shmwin_segment *segment = node ? *node : NULL;
    if (segment)
        segment->holders++;
    pthread_mutex_unlock(&registry_lock);
    return segment;
}

struct shmwin_segment *shmwin_segment_by_id(uint64_t id)
{
    return hold(&(struct shmwin_segment){.id = id}, &tree_by_id, compare_ids);
}

struct shmwin_segment *shmwin_segment_containing(const void *address, size_t bytes)
{
    struct shmwin_segment first_byte = {.base = (char *)address, .bytes = 1};
    struct shmwin_segment *segment = hold(&first_byte, &tree_by_address, compare_ranges);
    if (segment && bytes > (size_t)(segment->base + segment->bytes - first_byte.base)) {
        shmwin_segment_release(segment);
        return NULL;
    }
    return segment;
}

// The descriptor is closed, but mremap of no bytes maps a shared file again. The system call is
// made directly, because UCX's hook for mremap drops the new address.
static char *map_twin(const struct shmwin_segment *segment)
{
    struct rlimit limit;
    size_t bytes = segment->bytes;
    bool has_room = getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
    char *twin = has_room ? reserve(bytes, segment->alignment) : MAP_FAILED;
    if (twin == MAP_FAILED)
        return NULL;
    if (syscall(SYS_mremap, segment->base, (size_t)0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, twin) !=
            -1 &&
        mprotect(twin, bytes, PROT_READ | PROT_WRITE) == 0 &&
        madvise(twin, bytes, MADV_DONTDUMP) == 0) {
        advise_huge(segment, twin);
        return twin;
    }
    munmap(twin, bytes);
    return NULL;
}

char *shmwin_segment_twin(struct shmwin_segment *segment)
{
    pthread_mutex_lock(&registry_lock);
    char *twin = segment->twin = segment->twin ? segment->twin : map_twin(segment);
    pthread_mutex_unlock(&registry_lock);
    return twin;
}

void shmwin_segment_hide_from_core(const struct shmwin_segment *segment)
{
    madvise(segment->base, segment->bytes, MADV_DONTDUMP);
}

void shmwin_segment_release(struct shmwin_segment *segment)
{
    if (!segment || !segment->id) {
        free(segment);
        return;
    }
    pthread_mutex_lock(&registry_lock);
    bool last = --segment->holders == 0;
    if (last)
        delist(segment);
    pthread_mutex_unlock(&registry_lock);
    if (last) {
        munmap(segment->base, segment->bytes);
        if (segment->twin)
            munmap(segment->twin, segment->bytes);
        free(segment);
    }
}
