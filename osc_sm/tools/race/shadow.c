#include "osc_sm/tools/race/shadow.h"

#include "shmem/sync/wait.h"

enum { WORDS = SHMWIN_CELL_BYTES / 64 };

// The part of an access that lies in one cell, and what to do with it.
struct visit {
    const struct shmwin_shadow *shadow;
    void (*act)(struct shmwin_cell *cell, const struct visit *visit);
    struct shmwin_record part;
    uint64_t key;
    const struct shmwin_clock *clock;
    bool keeps;
    uint32_t end_stamp;
};

static bool is_atomic(enum shmwin_touch kind)
{
    return kind == SHMWIN_ATOMIC_READ || kind == SHMWIN_ATOMIC_WRITE;
}

static bool have_same_elements(const struct shmwin_access *a, const struct shmwin_access *b)
{
    return a->type == b->type && a->phase == b->phase;
}

static bool conflict(const struct shmwin_access *a, const struct shmwin_access *b)
{
    if (!shmwin_touch_writes(a->kind) && !shmwin_touch_writes(b->kind))
        return false;
    if (a->kind >= SHMWIN_SHARED_HOLD)
        return a->kind >= SHMWIN_LONE_SHARED_HOLD || b->kind >= SHMWIN_LONE_SHARED_HOLD;
    if (a->kind >= SHMWIN_CPU_READ || b->kind >= SHMWIN_CPU_READ) // an operation may set a flag
        return a->kind <= SHMWIN_STORE || b->kind <= SHMWIN_STORE;
    return !is_atomic(a->kind) || !is_atomic(b->kind) || !have_same_elements(a, b);
}

static enum shmwin_disorder judge(const struct shmwin_access *earlier,
                                  const struct shmwin_access *later,
                                  const struct shmwin_clock *clock)
{
    if (earlier->is_pending)
        return SHMWIN_NOT_ENDED;
    if (earlier->timeline == later->timeline)
        return SHMWIN_ORDERED;
    if (earlier->stamp > clock->times[earlier->timeline])
        return SHMWIN_NOT_KNOWN;
    return earlier->kind == SHMWIN_STORE && later->kind <= SHMWIN_STORE &&
                   earlier->stamp > clock->fenced[earlier->timeline]
               ? SHMWIN_NOT_FENCED
               : SHMWIN_ORDERED;
}

// Whether all that would race with `earlier` from now on races with `later` too.
static bool stands_for(const struct shmwin_access *later, const struct shmwin_access *earlier,
                       enum shmwin_disorder disorder)
{
    if (later->observes && earlier->kind == SHMWIN_ATOMIC_WRITE &&
        earlier->timeline != later->timeline && have_same_elements(later, earlier))
        return true;
    return disorder <= SHMWIN_NOT_FENCED &&
           ((shmwin_touch_writes(later->kind) && later->kind < SHMWIN_ATOMIC_READ) ||
            (later->kind == earlier->kind && have_same_elements(later, earlier)));
}

static bool meet(const struct shmwin_mask *a, const struct shmwin_mask *b)
{
    uint64_t any = 0;
    for (size_t i = 0; i < WORDS; i++)
        any |= a->words[i] & b->words[i];
    return any;
}

static void report(const struct visit *visit, const struct shmwin_record *earlier,
                   enum shmwin_disorder disorder)
{
    struct shmwin_race race = {&earlier->access, &visit->part.access, UINT64_MAX, 0, disorder};
    for (size_t i = 0; i < WORDS; i++) {
        uint64_t both = earlier->mask.words[i] & visit->part.mask.words[i],
                 at = visit->key + 64 * i;
        if (both) {
            race.first = shmwin_min(race.first, at + (size_t)__builtin_ctzl(both));
            race.last = at + 63 - (size_t)__builtin_clzl(both);
        }
    }
    visit->shadow->report(visit->shadow, &race);
}

static void remove_record(struct shmwin_cell *cell, struct shmwin_record *record)
{
    memmove(record, record + 1, (size_t)(cell->records + --cell->count - record) * sizeof *record);
}

// Records are gone through from the last, so that this may remove one.
static void take_bytes(struct shmwin_cell *cell, struct shmwin_record *record,
                       const struct shmwin_mask *mask)
{
    uint64_t any = 0;
    for (size_t i = 0; i < WORDS; i++)
        any |= record->mask.words[i] &= ~mask->words[i];
    if (!any)
        remove_record(cell, record);
}

static void add_bytes(struct shmwin_record *record, const struct shmwin_mask *mask)
{
    for (size_t i = 0; i < WORDS; i++)
        record->mask.words[i] |= mask->words[i];
}

static bool are_alike(const struct shmwin_access *a, const struct shmwin_access *b)
{
    return a->kind == b->kind && a->timeline == b->timeline && a->site == b->site &&
           a->is_pending == b->is_pending && a->traits == b->traits && have_same_elements(a, b);
}

// Merges two records of the same kind under the older stamp, or else drops the oldest record. Both
// can hide a race, but neither can invent one.
static void make_room(struct shmwin_cell *cell)
{
    for (struct shmwin_record *newer = cell->records + 1; newer < cell->records + cell->count;
         newer++) {
        for (struct shmwin_record *older = cell->records; older < newer; older++) {
            if (!older->access.is_pending && are_alike(&older->access, &newer->access)) {
                older->access.stamp =
                    (uint32_t)shmwin_min(older->access.stamp, newer->access.stamp);
                add_bytes(older, &newer->mask);
                remove_record(cell, newer);
                return;
            }
        }
    }
    remove_record(cell, cell->records);
}

static void keep(const struct shmwin_shadow *shadow, struct shmwin_cell *cell,
                 const struct shmwin_record *part)
{
    for (struct shmwin_record *record = cell->records; record < cell->records + cell->count;
         record++) {
        if (are_alike(&record->access, &part->access) &&
            record->access.stamp == part->access.stamp) {
            add_bytes(record, &part->mask);
            return;
        }
    }
    if (cell->count == SHMWIN_CELL_RECORDS) {
        make_room(cell);
        ++*shadow->dropped;
    }
    cell->records[cell->count++] = *part;
}

static void begin_in(struct shmwin_cell *cell, const struct visit *visit)
{
    const struct shmwin_access *access = &visit->part.access;
    for (uint32_t i = cell->count; i-- > 0;) {
        struct shmwin_record *record = &cell->records[i];
        if (!meet(&record->mask, &visit->part.mask))
            continue;
        enum shmwin_disorder disorder = judge(&record->access, access, visit->clock);
        bool races = disorder != SHMWIN_ORDERED && conflict(&record->access, access);
        if (races)
            report(visit, record, disorder);
        if (visit->keeps && (!races || disorder == SHMWIN_NOT_FENCED) &&
            stands_for(access, &record->access, disorder))
            take_bytes(cell, record, &visit->part.mask);
    }
    if (visit->keeps)
        keep(visit->shadow, cell, &visit->part);
}

static void end_in(struct shmwin_cell *cell, const struct visit *visit)
{
    for (struct shmwin_record *record = cell->records; record < cell->records + cell->count;
         record++) {
        if (!are_alike(&record->access, &visit->part.access) ||
            record->access.stamp != visit->part.access.stamp ||
            !meet(&record->mask, &visit->part.mask))
            continue;
        struct shmwin_record ended = *record;
        for (size_t i = 0; i < WORDS; i++)
            ended.mask.words[i] &= visit->part.mask.words[i];
        ended.access.is_pending = false;
        take_bytes(cell, record, &ended.mask);
        if (visit->clock) {
            ended.access.timeline = (uint16_t)visit->clock->own;
            ended.access.stamp = visit->end_stamp;
            keep(visit->shadow, cell, &ended);
        }
        return;
    }
}

static void forget_in(struct shmwin_cell *cell, const struct visit *visit)
{
    for (uint32_t i = cell->count; i-- > 0;)
        if (!cell->records[i].access.is_pending)
            take_bytes(cell, &cell->records[i], &visit->part.mask);
}

// Keys that differ only in their high bits lie apart too.
static struct shmwin_cell *cell_of(const struct shmwin_shadow *shadow, uint64_t key)
{
    uint64_t index = key / SHMWIN_CELL_BYTES + (key >> 48) * 40503;
    return &shadow->cells[index < shadow->count ? index : index % shadow->count];
}

static void visit_cell(struct visit *visit)
{
    struct shmwin_cell *cell = cell_of(visit->shadow, visit->key);
    if (atomic_exchange_explicit(&cell->is_locked, true, memory_order_acquire)) {
        struct shmwin_waiter waiter = {.quiet = true};
        do
            shmwin_wait(&waiter, NULL);
        while (atomic_exchange_explicit(&cell->is_locked, true, memory_order_acquire));
    }
    if (cell->key != visit->key && visit->keeps) {
        *visit->shadow->dropped += cell->count;
        cell->count = 0;
        cell->key = visit->key;
    }
    if (cell->key == visit->key)
        visit->act(cell, visit);
    atomic_store_explicit(&cell->is_locked, false,
                          memory_order_release); // pairs with the exchanges
    visit->part.mask = (struct shmwin_mask){0};
}

static void set_bytes(struct shmwin_mask *mask, size_t first, size_t end)
{
    for (size_t word = first / 64; word * 64 < end; word++) {
        uint64_t from_first = word * 64 < first ? UINT64_MAX << first % 64 : UINT64_MAX;
        mask->words[word] |=
            from_first & (word * 64 + 64 > end ? ~(UINT64_MAX << end % 64) : UINT64_MAX);
    }
}

// The quick way through a strided loop: adds the blocks that lie whole in the visit's cell, and
// each in one word of its mask. It leaves the strip at the first that does not.
static void add_small_blocks(struct visit *visit, struct shmwin_strip *strip)
{
    if (strip->size >= 64 || visit->part.access.element)
        return;
    uint64_t bits = ~(UINT64_MAX << strip->size), offset = strip->at - visit->key;
    size_t count = strip->count;
    for (; count && offset < SHMWIN_CELL_BYTES && offset % 64 + strip->size <= 64;
         count--, offset += (uint64_t)strip->stride)
        visit->part.mask.words[offset / 64] |= bits << offset % 64;
    strip->at = visit->key + offset;
    strip->count = count;
}

static void visit_strip(struct visit *visit, struct shmwin_strip strip)
{
    struct shmwin_access *access = &visit->part.access;
    bool has_bytes = false;
    while (strip.count) {
        uint64_t block = strip.at;
        uint8_t phase = (uint8_t)(access->element ? block % access->element : 0);
        for (uint64_t at = block, end = block + strip.size, bytes; at < end; at += bytes) {
            size_t first = at % SHMWIN_CELL_BYTES;
            if (has_bytes && (visit->key != at - first || access->phase != phase))
                visit_cell(visit);
            bytes = shmwin_min(end - at, SHMWIN_CELL_BYTES - first);
            visit->key = at - first;
            access->phase = phase;
            set_bytes(&visit->part.mask, first, first + bytes);
            has_bytes = true;
        }
        strip.at += (uint64_t)strip.stride;
        strip.count--;
        if (has_bytes)
            add_small_blocks(visit, &strip);
    }
    if (has_bytes)
        visit_cell(visit);
}

void shmwin_shadow_check(const struct shmwin_shadow *shadow, struct shmwin_strip strip,
                         struct shmwin_access access, const struct shmwin_clock *clock)
{
    visit_strip(
        &(struct visit){.shadow = shadow, .act = begin_in, .part.access = access, .clock = clock},
        strip);
}

void shmwin_shadow_enter(const struct shmwin_shadow *shadow, struct shmwin_strip strip,
                         struct shmwin_access access, const struct shmwin_clock *clock)
{
    visit_strip(&(struct visit){.shadow = shadow,
                                .act = begin_in,
                                .part.access = access,
                                .clock = clock,
                                .keeps = true},
                strip);
}

void shmwin_shadow_end(const struct shmwin_shadow *shadow, struct shmwin_strip strip,
                       struct shmwin_access access, struct shmwin_clock *clock)
{
    visit_strip(&(struct visit){.shadow = shadow,
                                .act = end_in,
                                .part.access = access,
                                .clock = clock,
                                .end_stamp = clock ? shmwin_clock_stamp(clock) : 0},
                strip);
}

void shmwin_shadow_forget(const struct shmwin_shadow *shadow, struct shmwin_strip strip)
{
    visit_strip(&(struct visit){.shadow = shadow, .act = forget_in}, strip);
}
