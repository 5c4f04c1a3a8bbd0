#include "osc_sm/tools/check/sampling/pages.h"

#include "osc_sm/tools/check/accesses/plain.h"
#include "osc_sm/tools/journal/journal.h"

#include <sys/mman.h>
#include <unistd.h>

enum { MOST_PAGES = 1024, ARRAYS_IN_A_LOOP = 4, FEWEST_FILLED_WORDS = 16 };

// A count of writers is in the low half of its word. The high half counts how often one has begun,
// so that a word which is the same as before means that none has come and gone.
#define NEW_WRITER ((UINT64_C(1) << 32) + 1)

// All its accesses are sequentially consistent, and come before those to the pages that they are
// about.
static struct shared {
    _Atomic uint64_t unguarded; // a count of writers, who may write any page
    _Atomic uint32_t unseen_until[SHMWIN_MOST_CLOCKS];
} * shared;

static struct page {
    uintptr_t start;
    struct shmwin_page_notes *notes; // NULL outside the windows
    bool is_writable;
    // The rest is about the first store.
    bool was_alone;
    uint64_t writers, unguarded; // as they were then
    uintptr_t address, instruction;
    size_t bytes;
    struct shmwin_access access;
} pages[MOST_PAGES];

static size_t count, page_bytes;
static char *copies;

bool shmwin_pages_start(void)
{
    page_bytes = (size_t)getpagesize();
    if (!copies)
        copies = mmap(NULL, MOST_PAGES * page_bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return copies != MAP_FAILED &&
           (shared || (shared = shmwin_journal_share("pages", sizeof *shared)));
}

void shmwin_pages_set_unguarded(bool is_unguarded)
{
    shared->unguarded += is_unguarded ? NEW_WRITER : UINT64_MAX;
}

void shmwin_pages_set_unseen_until(uint32_t stamp)
{
    shared->unseen_until[shmwin_own_rank] = stamp;
}

bool shmwin_pages_are_open(void)
{
    return count;
}

static const char *copy_of(const struct page *page)
{
    return copies + (size_t)(page - pages) * page_bytes;
}

// `last_writer` has a rank in its high half and that rank's stamp in its low one.
static bool is_unordered(uint64_t last_writer)
{
    int rank = (int)(last_writer >> 32);
    return rank != shmwin_own_rank && (uint32_t)last_writer > shmwin_own_clock()->times[rank];
}

// Any page that is open may hold a flag, if another rank has written it with no order before us.
static bool may_have_read_flag(void)
{
    for (int rank = 0; count && rank < shmwin_ranks; rank++)
        if (is_unordered((uint64_t)rank << 32 | shared->unseen_until[rank]))
            return true;
    for (const struct page *page = pages; page < pages + count; page++)
        if (page->notes && is_unordered(page->notes->last_writer))
            return true;
    return false;
}

static void find_notes(struct shmwin_watched *watched, struct shmwin_strip keys, void *page)
{
    if (watched->window->flavor == MPI_WIN_FLAVOR_SHARED)
        ((struct page *)page)->notes = &watched->pages[keys.at / SHMWIN_SMALLEST_PAGE];
}

static struct page *page_at(uintptr_t address)
{
    uintptr_t start = address & -page_bytes;
    for (size_t i = count; i-- > 0;)
        if (pages[i].start == start)
            return &pages[i];
    if (count == MOST_PAGES)
        return NULL;
    pages[count] = (struct page){.start = start};
    shmwin_visit_windows((struct shmwin_strip){start, 0, 1, 1}, find_notes, &pages[count]);
    return &pages[count++];
}

static void enter(uintptr_t address, size_t bytes, struct shmwin_access access)
{
    shmwin_plain_access((struct shmwin_strip){address, 0, bytes, 1}, access);
}

// Whether most words from the first store to the page's end have changed.
static bool is_filled(const struct page *page)
{
    size_t words = 0, changed = 0;
    for (size_t at = (page->address - page->start) / 8 * 8; at < page_bytes; at += 8, words++)
        changed += memcmp((const char *)page->start + at, copy_of(page) + at, 8) != 0;
    return changed >= FEWEST_FILLED_WORDS && 2 * changed > words;
}

// An instruction that fills one page and runs on into the next stores data, however narrow it is.
// The first page's sample is then entered again, as data.
static bool continues_loop(const struct page *page)
{
    for (size_t i = count; i-- > 0 && i + ARRAYS_IN_A_LOOP + 1 >= count;) {
        struct page *before = &pages[i];
        if (before->is_writable && before->start + page_bytes == page->start &&
            before->instruction == page->instruction && page->address - page->start < SHMWIN_LINE &&
            is_filled(before)) {
            before->access.traits &= (uint8_t)~SHMWIN_MAY_BE_FLAG;
            enter(before->address, before->bytes, before->access);
            return true;
        }
    }
    return false;
}

// We overwrite the record of the page's last writer. If nothing orders that writer before us, we
// may go on to read its flag, and later nobody could tell. So the doubt is raised here.
static void begin_writing(struct page *page)
{
    page->is_writable = true;
    page->unguarded = shared->unguarded;
    if (page->notes) {
        uint64_t own = (uint64_t)shmwin_own_rank << 32 | shmwin_clock_stamp(shmwin_own_clock());
        page->writers = atomic_fetch_add(&page->notes->writers, NEW_WRITER) + NEW_WRITER;
        page->was_alone = (uint32_t)page->writers == 1 && (uint32_t)page->unguarded == 0;
        if (is_unordered(atomic_exchange(&page->notes->last_writer, own)))
            shmwin_doubt_raise();
    }
    memcpy((char *)copy_of(page), (const void *)page->start, page_bytes);
}

// Notes the bytes of the page that the faulting access is sure to touch.
static void take_bytes(struct page *page, const struct shmwin_fault *fault)
{
    struct shmwin_strip known =
        fault->copy.size ? fault->copy : (struct shmwin_strip){fault->address, 0, 1, 1};
    page->address = shmwin_max(known.at, page->start);
    page->bytes = shmwin_min(known.at + known.size, page->start + page_bytes) - page->address;
}

// A page that is open already has faulted in two threads at once, or on a machine that does not
// tell us of writes.
bool shmwin_pages_open(const struct shmwin_fault *fault, enum shmwin_instruction instruction,
                       uint32_t site)
{
    size_t known = count;
    if (!shmwin_is_in_doubt() && may_have_read_flag())
        shmwin_doubt_raise();
    struct page *page = page_at(fault->address);
    if (!page || page->is_writable || (count == known && !fault->writes))
        return false;
    struct shmwin_access access =
        shmwin_access_by_us(fault->writes ? SHMWIN_STORE : SHMWIN_LOAD, site);
    take_bytes(page, fault);
    page->instruction = fault->instruction;
    bool is_on_data = instruction == SHMWIN_ON_DATA || fault->copy.size ||
                      (fault->writes && continues_loop(page));
    access.traits |= SHMWIN_SAMPLED;
    if (!is_on_data)
        access.traits |= SHMWIN_MAY_BE_FLAG;
    page->access = access;
    if (instruction != SHMWIN_ON_SURROUNDINGS)
        enter(page->address, page->bytes, access);
    shmwin_journal->sampled_accesses++;
    // The page becomes writable last, or another thread could store before it is copied.
    if (mprotect((void *)page->start, page_bytes, PROT_READ) != 0)
        return false;
    if (fault->writes)
        begin_writing(page);
    return !fault->writes || mprotect((void *)page->start, page_bytes, PROT_READ | PROT_WRITE) == 0;
}

static bool is_still_alone(const struct page *page)
{
    return page->was_alone && page->notes->writers == page->writers &&
           shared->unguarded == page->unguarded;
}

// The copy is turned into the difference first, since the page may change again once another rank
// has opened it. The first store has been entered already, and more is known of it.
static void enter_changes(const struct page *page)
{
    uint8_t *changes = (uint8_t *)copy_of(page);
    const uint8_t *now = (const uint8_t *)page->start;
    for (size_t at = 0, end = page_bytes; at < end; at++)
        changes[at] ^= now[at];
    // This pairs with the update of `writers` in begin_writing.
    atomic_thread_fence(memory_order_seq_cst);
    if (!is_still_alone(page))
        return;
    struct shmwin_access access = shmwin_access_by_us(SHMWIN_STORE, page->access.site);
    access.traits |= SHMWIN_SAMPLED | SHMWIN_MAY_BE_FLAG;
    memset(changes + (page->address - page->start), 0, page->bytes);
    for (size_t at = 0, end; at < page_bytes; at = end + 1) {
        for (end = at; end < page_bytes && changes[end];)
            end++;
        if (end > at)
            enter(page->start + at, end - at, access);
    }
}

void shmwin_pages_close(void)
{
    if (may_have_read_flag())
        shmwin_doubt_raise();
    for (const struct page *page = pages; page < pages + count; page++) {
        if (page->was_alone)
            enter_changes(page);
        mprotect((void *)page->start, page_bytes, PROT_NONE);
        if (page->is_writable && page->notes)
            page->notes->writers--;
    }
    count = 0;
}
