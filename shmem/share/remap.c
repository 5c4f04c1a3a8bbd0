// All remapped regions live in one backing file. Linux is asked every time which pages have moved,
// because programs do free memory before its window, and the addresses may then belong to something
// else.
#include "shmem/share/remap.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "shmem/memory/layout.h"
#include "shmem/memory/mapping.h"
#include "shmem/share/backing.h"
#include "shmem/share/parking.h"

// Memory moves in steps, so that no more than this exists twice.
#define STEP ((size_t)16 << 20)

// Malloc fails at 65,530 mappings by default, and every move reads the list of them. A stray is a
// range that has come back as a mapping of its own.
enum { MOST_MAPPINGS = 16384, MOST_STRAYS = 1024 };

static struct shmwin_backing backing;
static size_t open_ranges;
static size_t strays, mappings_before_strays;

__attribute__((constructor)) static void init_remap(void)
{
    shmwin_backing_init(&backing);
}

static bool copy_to_file(uintptr_t start, uintptr_t end)
{
    return shmwin_backing_write(&backing, start, end);
}

static bool erase(uintptr_t start, uintptr_t end)
{
    return shmwin_file_erase(backing.file.fd, start, end);
}

// With `parked`, the first page is parked there.
static bool move_step_in(uintptr_t start, uintptr_t end, char **parked)
{
    bool copied = erase(start, end) && shmwin_mapping_visit_used(start, end, copy_to_file);
    char *page = copied && parked ? shmwin_park(start) : NULL;
    if (!copied || !shmwin_backing_map(&backing, start, end)) {
        if (page)
            shmwin_park_undo(page, start);
        erase(start, end);
        return false;
    }
    if (parked)
        *parked = page;
    shmwin_backing_announce(start, end);
    return true;
}

// A stray disappears when the program frees its memory, which we can only notice by counting the
// mappings again.
static bool has_room_for_stray(void)
{
    static size_t refusals;
    if (strays >= MOST_STRAYS && refusals++ % MOST_STRAYS == 0) {
        size_t now = shmwin_mappings_count();
        strays = shmwin_min(strays, (now - shmwin_min(now, mappings_before_strays)) / 2);
    }
    return strays < MOST_STRAYS;
}

static bool move_in(uintptr_t start, uintptr_t end, bool parks)
{
    char *page = NULL;
    uintptr_t at = start;
    shmwin_park_forget(start, end);
    while (at < end &&
           move_step_in(at, shmwin_min(at + STEP, end), parks && at == start ? &page : NULL))
        at = shmwin_min(at + STEP, end);
    if (page)
        shmwin_park_keep(page, start, at);
    return at == end;
}

// mremap puts the copy in place at one stroke, so a reader never sees the pages empty.
static bool move_step_out(uintptr_t start, uintptr_t end, char *copy, int protection)
{
    size_t bytes = end - start;
    if (!shmwin_file_read(backing.file.fd, start, end, copy) ||
        mprotect(copy, bytes, protection) != 0)
        return false;
    shmwin_backing_announce(start, end);
    if (shmwin_mremap(copy, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, (void *)start) ==
        MAP_FAILED)
        return false;
    erase(start, end);
    return true;
}

static char *map_stray(size_t bytes)
{
    if (strays++ == 0)
        mappings_before_strays = shmwin_mappings_count();
    char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    // One store before the mapping is cut into steps lets Linux merge them again (see parking.h).
    *(volatile char *)memory = 0;
    return memory;
}

// Goes downwards, so that the file's search for holes ends where the last step began. What cannot
// move stays in the file, where it works as before. Returns where it stopped.
static uintptr_t move_out(uintptr_t start, uintptr_t end, int protection)
{
    char *copy = shmwin_unpark(start, &end);
    if (!copy && !(copy = map_stray(end - start))) {
        backing.has_leftovers = true;
        return end;
    }
    for (size_t left = end - start, rest; left > 0; left = rest) {
        rest = left - shmwin_min(left, STEP);
        if (!move_step_out(start + rest, start + left, copy + rest, protection)) {
            munmap(copy, left);
            backing.has_leftovers = true;
            break;
        }
    }
    return end;
}

static bool share(uintptr_t start, uintptr_t end, bool is_alone)
{
    for (struct shmwin_mapping found; start < end; start = found.end) {
        enum shmwin_mapping_kind kind = shmwin_mapping_at(start, backing.file.fd, &found);
        if (kind == SHMWIN_MAPPING_BACKING && found.protection == (PROT_READ | PROT_WRITE))
            continue;
        if (kind != SHMWIN_MAPPING_PLAIN || found.number > MOST_MAPPINGS)
            return false;
        bool parks = is_alone || shmwin_park_is_unseen(start);
        if (!(parks || has_room_for_stray()) || !move_in(start, shmwin_min(found.end, end), parks))
            return false;
    }
    return true;
}

static void unshare_range(uintptr_t start, uintptr_t end)
{
    for (uintptr_t stop = 0; start < end; start = stop) {
        struct shmwin_mapping found;
        enum shmwin_mapping_kind kind = shmwin_mapping_at(start, backing.file.fd, &found);
        stop = shmwin_min(found.end, end);
        if (kind == SHMWIN_MAPPING_BACKING)
            stop = move_out(start, stop, found.protection);
        else if (kind == SHMWIN_MAPPING_PLAIN || kind == SHMWIN_MAPPING_NONE)
            erase(start, stop);
        shmwin_park_forget(start, stop);
    }
}

// The lowest start of a range above `address`, or `limit`.
static uintptr_t next_start(uintptr_t address, uintptr_t limit)
{
    for (struct shmwin_backed_range *range = LIST_FIRST(&backing.ranges); range;
         range = LIST_NEXT(range, link))
        if (range->start > address)
            limit = shmwin_min(limit, range->start);
    return limit;
}

static void drop_range(struct shmwin_backed_range *range)
{
    uintptr_t start = range->start;
    uintptr_t end = range->end;
    shmwin_backing_remove(range);
    while (start < end) {
        const struct shmwin_backed_range *other = shmwin_backing_find(&backing, start, start + 1);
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

static bool hold(uintptr_t start, uintptr_t end, bool is_alone)
{
    if (open_ranges == SHMWIN_REMAP_MOST || !may_write_file(end))
        return false;
    struct shmwin_backed_range *range = shmwin_backing_add(&backing, start, end);
    if (!range)
        return false;
    if (!share(start, end, is_alone)) {
        drop_range(range);
        return false;
    }
    open_ranges++;
    return true;
}

struct shmwin_file_range shmwin_remap_open(const void *base, size_t bytes, bool is_alone)
{
    struct shmwin_file_range file_range = {0};
    size_t page = shmwin_page_size();
    uintptr_t start = shmwin_round_up((uintptr_t)base, page);
    uintptr_t end = ((uintptr_t)base + bytes) & ~(page - 1);
    if (start >= end)
        return file_range;
    pthread_mutex_lock(&backing.mutex);
    if (hold(start, end, is_alone))
        file_range = shmwin_backing_range(&backing, start, end);
    pthread_mutex_unlock(&backing.mutex);
    return file_range;
}

static struct shmwin_backed_range *range_of(const struct shmwin_file_range *file_range)
{
    if (file_range->file.id != backing.file.id)
        return NULL;
    struct shmwin_backed_range *range = LIST_FIRST(&backing.ranges);
    while (range && (range->start != file_range->start || range->end != file_range->end))
        range = LIST_NEXT(range, link);
    return range;
}

bool shmwin_remap_made(const struct shmwin_file_range *file_range)
{
    pthread_mutex_lock(&backing.mutex);
    bool made = !shmwin_range_is_private(file_range) && file_range->file.id == backing.file.id;
    pthread_mutex_unlock(&backing.mutex);
    return made;
}

void shmwin_remap_close(const struct shmwin_file_range *file_range, bool moves_back)
{
    if (shmwin_range_is_private(file_range))
        return;
    pthread_mutex_lock(&backing.mutex);
    struct shmwin_backed_range *range = range_of(file_range);
    if (range && moves_back) {
        drop_range(range);
    } else if (range) {
        shmwin_backing_remove(range);
        backing.has_leftovers = true;
    }
    open_ranges -= range != NULL;
    pthread_mutex_unlock(&backing.mutex);
}

void shmwin_remap_trim(void)
{
    pthread_mutex_lock(&backing.mutex);
    shmwin_backing_close(&backing);
    pthread_mutex_unlock(&backing.mutex);
}
