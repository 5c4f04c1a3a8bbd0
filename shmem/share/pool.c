// Boundary tags and segregated free lists, after TLSF (Masmano et al., 2004), in arenas that are
// ranges of a backing file.
#include "shmem/share/pool.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "shmem/memory/layout.h"
#include "shmem/share/backing.h"

#define MIB ((size_t)1 << 20)
#define MOST_BYTES ((size_t)1 << 46)
#define ARENA_BYTES (32 * MIB)
#define LEAST_RESERVE (1 * MIB)
#define MOST_RESERVE (64 * MIB)

// glibc's malloc gives a block fresh pages, which are zero, if it has LARGE_BYTES and is larger
// than any such block that has been freed; and always from HUGE_BYTES on. Programs count on those
// zeros. Its rule is followed here, so a program that keeps reusing memory does not pay for
// clearing it.
#define LARGE_BYTES (MIB / 8 - SHMWIN_LINE)
#define HUGE_BYTES (32 * MIB)

struct range {
    uintptr_t start, end; // empty unless start < end
};

// Blocks tile an arena. Each is a whole number of lines long and starts TAG bytes before a line.
struct block {
    size_t size_before; // 0 in an arena's first block
    size_t size : 62;   // 0 in the tag that ends an arena
    size_t is_free : 1;
    size_t is_large : 1; // it gets fresh pages, and gives them back when it is freed
    // The rest exists only in a free block.
    LIST_ENTRY(block) bin_link;
    LIST_ENTRY(block) dirty_link;
    struct range dirty; // covers the bytes used since their pages last went back
};

enum {
    TAG = offsetof(struct block, bin_link),
    BIN_BITS = 3, // each power of two is divided among 2^BIN_BITS bins
    BINS = 48 << BIN_BITS,
    WORD_BITS = 64,
};

_Static_assert(sizeof(struct block) <= SHMWIN_LINE, "the smallest block must hold its links");

static struct {
    struct shmwin_backing backing;
    size_t page;
    LIST_HEAD(, block) bins[BINS];
    uint64_t filled_bins[BINS / WORD_BITS];
    LIST_HEAD(, block) dirty_blocks; // the free ones with pages to give back
    size_t dirty_bytes;
    size_t reserve;  // how many dirty bytes may stay, beyond LEAST_RESERVE
    size_t returned; // bytes that went back and have not been asked for again
    size_t used_bytes;
    size_t least_large;                // the size from which a block is large
    _Atomic uintptr_t lowest, highest; // no arena has ever been outside
} pool = {.least_large = LARGE_BYTES, .lowest = UINTPTR_MAX};

__attribute__((constructor)) static void init_pool(void)
{
    shmwin_backing_init(&pool.backing);
    pool.page = shmwin_page_size();
}

static size_t length(struct range range)
{
    return range.start < range.end ? range.end - range.start : 0;
}

static struct range overlap(struct range a, struct range b)
{
    return (struct range){shmwin_max(a.start, b.start), shmwin_min(a.end, b.end)};
}

static struct range hull(struct range a, struct range b)
{
    if (length(a) == 0 || length(b) == 0)
        return length(a) ? a : b;
    return (struct range){shmwin_min(a.start, b.start), shmwin_max(a.end, b.end)};
}

static struct range range_of(const struct block *block)
{
    return (struct range){(uintptr_t)block, (uintptr_t)block + block->size};
}

static struct block *first_block(const struct shmwin_backed_range *arena)
{
    return (struct block *)(arena->start + SHMWIN_LINE - TAG);
}

static struct block *next_block(const struct block *block)
{
    return (struct block *)range_of(block).end;
}

// The pages of a free block that may be resident and hold no tag or link.
static struct range dirty_pages(const struct block *block)
{
    if (length(block->dirty) == 0)
        return block->dirty;
    size_t page = pool.page;
    struct range inside = {shmwin_round_up((uintptr_t)(block + 1), page),
                           range_of(block).end & ~(page - 1)};
    struct range touched = {block->dirty.start & ~(page - 1),
                            shmwin_round_up(block->dirty.end, page)};
    return overlap(inside, touched);
}

static size_t bin_of(size_t size)
{
    size_t lines = size / SHMWIN_LINE;
    size_t shift = (size_t)(WORD_BITS - 1 - BIN_BITS - __builtin_clzll(lines | 1U << BIN_BITS));
    return (shift << BIN_BITS) + (lines >> shift);
}

static void list_block(struct block *block)
{
    size_t bin = bin_of(block->size);
    LIST_INSERT_HEAD(&pool.bins[bin], block, bin_link);
    pool.filled_bins[bin / WORD_BITS] |= UINT64_C(1) << bin % WORD_BITS;
    size_t dirty_bytes = length(dirty_pages(block));
    if (dirty_bytes)
        LIST_INSERT_HEAD(&pool.dirty_blocks, block, dirty_link);
    pool.dirty_bytes += dirty_bytes;
}

static void unlist_block(struct block *block)
{
    size_t bin = bin_of(block->size);
    LIST_REMOVE(block, bin_link);
    if (LIST_EMPTY(&pool.bins[bin]))
        pool.filled_bins[bin / WORD_BITS] &= ~(UINT64_C(1) << bin % WORD_BITS);
    size_t dirty_bytes = length(dirty_pages(block));
    if (dirty_bytes)
        LIST_REMOVE(block, dirty_link);
    pool.dirty_bytes -= dirty_bytes;
}

static struct block *tag_block(struct range range, bool is_free)
{
    struct block *block = (struct block *)range.start;
    block->size = length(range) & SIZE_MAX >> 2;
    block->is_free = is_free;
    next_block(block)->size_before = length(range);
    return block;
}

static void make_free_block(struct range range, struct range dirty)
{
    if (length(range) == 0)
        return;
    struct block *block = tag_block(range, true);
    block->dirty = overlap(dirty, range);
    list_block(block);
}

static struct block *find_block(size_t size)
{
    // The latest block in the size's own bin may fit; any in a higher bin does.
    size_t bin = bin_of(size);
    struct block *latest = LIST_FIRST(&pool.bins[bin]);
    if (latest && latest->size >= size)
        return latest;
    for (bin++; bin < BINS; bin = shmwin_round_up(bin + 1, WORD_BITS)) {
        uint64_t filled = pool.filled_bins[bin / WORD_BITS] >> bin % WORD_BITS;
        if (filled)
            return LIST_FIRST(&pool.bins[bin + (size_t)__builtin_ctzll(filled)]);
    }
    return NULL;
}

// Arenas follow each other midway between the heap and the other mappings. So they make one mapping
// here and few in a peer, and no other memory lies among them.
static void *next_address(void)
{
    uintptr_t end = 0;
    struct shmwin_backed_range *arena;
    LIST_FOREACH (arena, &pool.backing.ranges, link)
        end = shmwin_max(end, arena->end);
    return (
        void *)(end ? end
                    : shmwin_round_up((uintptr_t)sbrk(0) / 2 + (uintptr_t)&pool / 2, ARENA_BYTES));
}

// Returns the new arena's only block.
static struct block *add_arena(size_t size)
{
    size_t bytes = shmwin_max(shmwin_round_up(size + SHMWIN_LINE, MIB), ARENA_BYTES);
    // Asking for private memory first lets Linux refuse what it would refuse malloc.
    void *memory =
        mmap(next_address(), bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    uintptr_t start = (uintptr_t)memory;
    struct shmwin_backed_range *arena = shmwin_backing_add(&pool.backing, start, start + bytes);
    if (!arena || !shmwin_backing_map(&pool.backing, start, start + bytes)) {
        if (arena)
            shmwin_backing_remove(arena);
        munmap(memory, bytes);
        return NULL;
    }
    pool.lowest = shmwin_min(pool.lowest, arena->start);
    pool.highest = shmwin_max(pool.highest, arena->end);
    struct range all = {(uintptr_t)first_block(arena), arena->end - TAG};
    memset((void *)all.start, 0, TAG);
    memset((void *)all.end, 0, TAG);
    make_free_block(all, (struct range){0});
    return first_block(arena);
}

static void remove_arena(struct range inside)
{
    struct shmwin_backed_range *arena =
        shmwin_backing_find(&pool.backing, inside.start, inside.end);
    munmap((void *)arena->start, arena->end - arena->start);
    shmwin_file_erase(pool.backing.file.fd, arena->start, arena->end);
    shmwin_backing_remove(arena);
}

// The pages then read as zeros. Under strict overcommit they must stay.
static bool give_back(struct range pages)
{
    if (pool.backing.commits)
        return false;
    shmwin_backing_announce(pages.start, pages.end);
    return shmwin_file_erase(pool.backing.file.fd, pages.start, pages.end);
}

static struct range contents(const struct block *block)
{
    return (struct range){(uintptr_t)block + TAG, range_of(block).end};
}

static struct range whole_pages(struct range range)
{
    return (struct range){shmwin_round_up(range.start, pool.page), range.end & ~(pool.page - 1)};
}

static void make_zero(struct range range)
{
    struct range pages = whole_pages(range);
    if (!length(pages) || !give_back(pages))
        pages.start = pages.end = range.end;
    memset((void *)range.start, 0, pages.start - range.start);
    memset((void *)pages.end, 0, range.end - pages.end);
}

static bool fills_arena(const struct block *block)
{
    return block->size_before == 0 && next_block(block)->size == 0;
}

static void clean_block(struct block *block)
{
    unlist_block(block);
    if (fills_arena(block)) {
        remove_arena(range_of(block));
        return;
    }
    give_back(dirty_pages(block));
    make_free_block(range_of(block), (struct range){0});
}

static void clean_blocks(void)
{
    pool.returned += pool.dirty_bytes;
    while (!LIST_EMPTY(&pool.dirty_blocks))
        clean_block(LIST_FIRST(&pool.dirty_blocks));
}

// Grows the reserve when the program allocates pages that were given back, since it would otherwise
// pay for page faults each time round its loop.
static void grow_reserve(size_t fresh_bytes)
{
    size_t again = shmwin_min(fresh_bytes, pool.returned);
    pool.returned -= again;
    pool.reserve = shmwin_min(pool.reserve + again, MOST_RESERVE - LEAST_RESERVE);
}

static void *carve(struct block *block, size_t size, size_t alignment)
{
    struct range whole = range_of(block);
    struct range dirty = block->dirty;
    uintptr_t memory = shmwin_round_up(whole.start + TAG, alignment);
    struct range used = {memory - TAG, memory - TAG + size};
    unlist_block(block);
    make_free_block((struct range){whole.start, used.start}, dirty);
    block = tag_block(used, false);
    make_free_block((struct range){used.end, whole.end}, dirty);
    block->is_large = size >= pool.least_large;
    // The links of a free block must not show in memory that was never used.
    make_zero(block->is_large ? contents(block) : (struct range){memory, (uintptr_t)(block + 1)});
    pool.used_bytes += size;
    grow_reserve(size - length(overlap(used, dirty)));
    return (void *)memory;
}

void *shmwin_pool_alloc(size_t bytes, size_t alignment)
{
    if (bytes > MOST_BYTES || alignment > MOST_BYTES || pool.backing.retired)
        return NULL;
    alignment = shmwin_max(alignment, SHMWIN_LINE);
    size_t size = shmwin_round_up(bytes + TAG, SHMWIN_LINE);
    size_t room = size + alignment - SHMWIN_LINE;

    pthread_mutex_lock(&pool.backing.mutex);
    struct block *block = find_block(room);
    if (!block)
        block = add_arena(room);
    void *memory = block ? carve(block, size, alignment) : NULL;
    pthread_mutex_unlock(&pool.backing.mutex);
    return memory;
}

static void merge_and_list(struct block *block)
{
    struct range whole = range_of(block);
    struct range dirty = whole;
    struct block *before = (struct block *)(whole.start - block->size_before);
    struct block *after = next_block(block);
    if (before != block && before->is_free) {
        unlist_block(before);
        whole.start = (uintptr_t)before;
        dirty = hull(dirty, before->dirty);
    }
    if (after->is_free) {
        unlist_block(after);
        whole.end = range_of(after).end;
        dirty.end = (uintptr_t)(after + 1);
        dirty = hull(dirty, after->dirty);
    }
    make_free_block(whole, dirty);
}

static void release(struct block *block)
{
    // The next user of these pages must not find them as the last one has protected them.
    struct range pages = whole_pages(contents(block));
    if (length(pages))
        mprotect((void *)pages.start, length(pages), PROT_READ | PROT_WRITE);
    if (block->is_large)
        make_zero(contents(block));
    if (block->is_large && block->size < HUGE_BYTES)
        pool.least_large = shmwin_max(pool.least_large, length(range_of(block)) + 1);
    pool.used_bytes -= block->size;
    block->is_free = true;
    merge_and_list(block);
}

void shmwin_pool_free(void *memory)
{
    if (pool.backing.retired)
        return;
    struct block *block = (struct block *)((uintptr_t)memory - TAG);
    pthread_mutex_lock(&pool.backing.mutex);
    // The tag of a freed block keeps its mark when it is merged, or goes back with its page.
    if (block->size && !block->is_free)
        release(block);
    // Some free pages stay resident, since later allocations soon reuse them. The more memory is in
    // use, the more such gaps there are.
    if (pool.dirty_bytes > LEAST_RESERVE + pool.reserve + pool.used_bytes / 2)
        clean_blocks();
    pthread_mutex_unlock(&pool.backing.mutex);
}

struct shmwin_file_range shmwin_pool_range(const void *base, size_t bytes)
{
    struct shmwin_file_range file_range = {0};
    uintptr_t start = (uintptr_t)base;
    if (start < pool.lowest || start >= pool.highest || bytes > MOST_BYTES || pool.backing.retired)
        return file_range;
    pthread_mutex_lock(&pool.backing.mutex);
    if (shmwin_backing_find(&pool.backing, start, start + bytes))
        file_range = shmwin_backing_range(&pool.backing, start, start + bytes);
    pthread_mutex_unlock(&pool.backing.mutex);
    return file_range;
}

void shmwin_pool_visit(void (*visit)(void *memory, size_t bytes))
{
    if (pool.backing.retired)
        return;
    pthread_mutex_lock(&pool.backing.mutex);
    for (struct shmwin_backed_range *arena = LIST_FIRST(&pool.backing.ranges); arena;
         arena = LIST_NEXT(arena, link))
        for (struct block *block = first_block(arena); block->size; block = next_block(block))
            if (!block->is_free)
                visit((char *)block + TAG, length(contents(block)));
    pthread_mutex_unlock(&pool.backing.mutex);
}

// An empty arena whose first page alone was used is not among the dirty blocks.
static void remove_empty_arenas(void)
{
    struct shmwin_backed_range *next = NULL;
    for (struct shmwin_backed_range *arena = LIST_FIRST(&pool.backing.ranges); arena;
         arena = next) {
        next = LIST_NEXT(arena, link);
        struct block *first = first_block(arena);
        if (first->is_free && fills_arena(first))
            clean_block(first);
    }
}

void shmwin_pool_trim(void)
{
    if (pool.backing.retired)
        return;
    pthread_mutex_lock(&pool.backing.mutex);
    clean_blocks();
    remove_empty_arenas();
    pool.reserve = pool.returned = 0;
    shmwin_backing_close(&pool.backing);
    pthread_mutex_unlock(&pool.backing.mutex);
}
