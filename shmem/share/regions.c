// An AVL tree ordered by base, linked by slot numbers. A reader may meet it in mid-change, so each
// slot has a stamp, which works as a seqlock for its contents. A hit is therefore valid no matter
// what the owner does meanwhile, and a busy owner cannot starve readers; only a miss needs the
// whole tree to stand still. Shared words are stored with release and loaded with acquire: a reader
// that has seen a later store also sees the stamp or edit count that preceded it.
#include "shmem/share/regions.h"

#include <errno.h>
#include <sched.h>
#include <string.h>

enum {
    NONE = 0, // slots are numbered from 1
    REGION_WORDS = sizeof(struct shmwin_region) / sizeof(uint64_t),
    BASE_WORD = offsetof(struct shmwin_region, base) / sizeof(uint64_t),
    BYTES_WORD = offsetof(struct shmwin_region, bytes) / sizeof(uint64_t),
    MOST_HEIGHT = 36, // above 1.44 log2(SHMWIN_REGIONS_MOST)
};

enum side { LOW, HIGH };

struct slot {
    _Atomic uint32_t child[2];
    _Atomic uint32_t stamp; // odd while attached
    int height;             // for the owner alone
    _Atomic uint64_t region[REGION_WORDS];
};

#define LOAD(word) atomic_load_explicit(&(word), memory_order_acquire)
#define STORE(word, value) atomic_store_explicit(&(word), value, memory_order_release)
#define BUMP(word) STORE(word, LOAD(word) + 1)

typedef struct shmwin_region_table table_t;

static struct slot *slot_at(const table_t *table, uint32_t number)
{
    return (struct slot *)(table + 1) + (number - 1);
}

static uint32_t child_of(const table_t *table, uint32_t node, enum side side)
{
    return LOAD(slot_at(table, node)->child[side]);
}

static uintptr_t base_of(const table_t *table, uint32_t node)
{
    return LOAD(slot_at(table, node)->region[BASE_WORD]);
}

static uintptr_t end_of(const table_t *table, uint32_t node)
{
    return base_of(table, node) + LOAD(slot_at(table, node)->region[BYTES_WORD]);
}

// Returns false if the slot is free or changed while it was read.
static bool read_slot(const struct slot *slot, struct shmwin_region *region)
{
    uint64_t words[REGION_WORDS];
    uint32_t stamp = LOAD(slot->stamp);
    for (size_t i = 0; i < REGION_WORDS; i++)
        words[i] = LOAD(slot->region[i]);
    memcpy(region, words, sizeof *region);
    return stamp % 2 == 1 && stamp == LOAD(slot->stamp);
}

static void fill_slot(struct slot *slot, const struct shmwin_region *region)
{
    uint64_t words[REGION_WORDS];
    memcpy(words, region, sizeof words);
    for (size_t i = 0; i < REGION_WORDS; i++)
        STORE(slot->region[i], words[i]);
    STORE(slot->child[LOW], NONE);
    STORE(slot->child[HIGH], NONE);
    slot->height = 1;
    BUMP(slot->stamp);
}

// The node with the highest base up to `address`. A rotation under way may show a cycle.
static uint32_t node_below(const table_t *table, uint32_t node, uintptr_t address)
{
    uint32_t best = NONE;
    for (int depth = 0; node != NONE && depth < MOST_HEIGHT; depth++) {
        bool below = base_of(table, node) <= address;
        if (below)
            best = node;
        node = child_of(table, node, below ? HIGH : LOW);
    }
    return best;
}

static int height_of(const table_t *table, uint32_t node)
{
    return node == NONE ? 0 : slot_at(table, node)->height;
}

static int height_on(const table_t *table, uint32_t node, enum side side)
{
    return height_of(table, child_of(table, node, side));
}

// Stores only what differs, so that readers keep the top of the tree in their caches.
static void set_child(table_t *table, uint32_t node, enum side side, uint32_t child)
{
    struct slot *slot = slot_at(table, node);
    if (LOAD(slot->child[side]) != child)
        STORE(slot->child[side], child);
    int low = height_on(table, node, LOW);
    int high = height_on(table, node, HIGH);
    int height = 1 + (low > high ? low : high);
    if (slot->height != height)
        slot->height = height;
}

// Lifts the child on `side` into the node's position. Like the functions below, it returns the
// subtree's new root.
static uint32_t rotate(table_t *table, uint32_t node, enum side side)
{
    uint32_t child = child_of(table, node, side);
    set_child(table, node, side, child_of(table, child, !side));
    set_child(table, child, !side, node);
    return child;
}

static uint32_t graft(table_t *table, uint32_t node, enum side side, uint32_t subtree)
{
    set_child(table, node, side, subtree);
    int lean = height_on(table, node, HIGH) - height_on(table, node, LOW);
    if (lean >= -1 && lean <= 1)
        return node;
    enum side tall = lean > 0 ? HIGH : LOW;
    uint32_t child = child_of(table, node, tall);
    if (height_on(table, child, !tall) > height_on(table, child, tall))
        set_child(table, node, tall, rotate(table, child, !tall));
    return rotate(table, node, tall);
}

static uint32_t insert(table_t *table, uint32_t node, uint32_t leaf)
{
    if (node == NONE)
        return leaf;
    enum side side = base_of(table, leaf) < base_of(table, node) ? LOW : HIGH;
    return graft(table, node, side, insert(table, child_of(table, node, side), leaf));
}

static uint32_t remove_lowest(table_t *table, uint32_t node, uint32_t *removed)
{
    uint32_t low = child_of(table, node, LOW);
    if (low != NONE)
        return graft(table, node, LOW, remove_lowest(table, low, removed));
    *removed = node;
    return child_of(table, node, HIGH);
}

static uint32_t remove_base(table_t *table, uint32_t node, uintptr_t base, uint32_t *removed)
{
    if (node == NONE)
        return NONE;
    if (base != base_of(table, node)) {
        enum side side = base < base_of(table, node) ? LOW : HIGH;
        uint32_t rest = remove_base(table, child_of(table, node, side), base, removed);
        return graft(table, node, side, rest);
    }
    *removed = node;
    if (child_of(table, node, HIGH) == NONE)
        return child_of(table, node, LOW);
    uint32_t heir = NONE;
    uint32_t high = remove_lowest(table, child_of(table, node, HIGH), &heir);
    set_child(table, heir, LOW, child_of(table, node, LOW));
    return graft(table, heir, HIGH, high);
}

size_t shmwin_regions_bytes(size_t most)
{
    return sizeof(table_t) + shmwin_round_up(most * sizeof(struct slot), SHMWIN_LINE);
}

int shmwin_regions_create(struct shmwin_regions *regions, struct shmwin_region_table *table,
                          size_t most)
{
    int error = shmwin_id_pool_init(&regions->slots, most);
    if (error)
        return error;
    regions->table = table;
    pthread_mutex_init(&regions->mutex, NULL);
    return 0;
}

static void release_tree(const table_t *table, uint32_t node,
                         void (*release)(const struct shmwin_file_range *))
{
    if (node == NONE)
        return;
    struct shmwin_region region;
    read_slot(slot_at(table, node), &region);
    release(&region.file_range);
    release_tree(table, child_of(table, node, LOW), release);
    release_tree(table, child_of(table, node, HIGH), release);
}

void shmwin_regions_destroy(struct shmwin_regions *regions,
                            void (*release)(const struct shmwin_file_range *))
{
    release_tree(regions->table, LOAD(regions->table->root), release);
    release_tree(regions->table, LOAD(regions->table->empty_root), release);
    shmwin_id_pool_destroy(&regions->slots);
    pthread_mutex_destroy(&regions->mutex);
}

static bool overlaps(const table_t *table, const struct shmwin_region *region)
{
    if (region->bytes == 0)
        return false;
    uint32_t node = node_below(table, LOAD(table->root), region->base + region->bytes - 1);
    return node != NONE && end_of(table, node) > region->base;
}

static int add_region(struct shmwin_regions *regions, const struct shmwin_region *region)
{
    table_t *table = regions->table;
    if (overlaps(table, region))
        return -EEXIST;
    size_t id = 0;
    int error = shmwin_id_pool_take(&regions->slots, &id);
    if (error)
        return error;
    uint32_t node = (uint32_t)id + 1;
    _Atomic uint32_t *root = region->bytes ? &table->root : &table->empty_root;
    BUMP(table->edits);
    fill_slot(slot_at(table, node), region);
    STORE(*root, insert(table, LOAD(*root), node));
    BUMP(table->edits);
    return 0;
}

int shmwin_regions_attach(struct shmwin_regions *regions, const struct shmwin_region *region)
{
    pthread_mutex_lock(&regions->mutex);
    int error = add_region(regions, region);
    pthread_mutex_unlock(&regions->mutex);
    return error;
}

static uint32_t unlink_base(table_t *table, uintptr_t base)
{
    uint32_t node = NONE;
    BUMP(table->edits);
    STORE(table->empty_root, remove_base(table, LOAD(table->empty_root), base, &node));
    if (node == NONE)
        STORE(table->root, remove_base(table, LOAD(table->root), base, &node));
    BUMP(table->edits);
    return node;
}

int shmwin_regions_detach(struct shmwin_regions *regions, uintptr_t base,
                          struct shmwin_region *region)
{
    table_t *table = regions->table;
    pthread_mutex_lock(&regions->mutex);
    uint32_t node = unlink_base(table, base);
    if (node != NONE) {
        read_slot(slot_at(table, node), region);
        BUMP(slot_at(table, node)->stamp);
        BUMP(table->detaches);
        shmwin_id_pool_give(&regions->slots, node - 1);
    }
    pthread_mutex_unlock(&regions->mutex);
    return node == NONE ? -ENOENT : 0;
}

bool shmwin_regions_find(const struct shmwin_region_table *table, uintptr_t address,
                         struct shmwin_region *region)
{
    for (;;) {
        uint64_t edits = LOAD(table->edits);
        uint32_t node = node_below(table, LOAD(table->root), address);
        if (node != NONE && read_slot(slot_at(table, node), region) &&
            address - region->base < region->bytes)
            return true;
        if (edits % 2 == 0 && edits == LOAD(table->edits))
            return false;
        sched_yield(); // an edit waits for nobody, but its thread may need this CPU
    }
}
