#include "shmem/share/parking.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/queue.h>

#include "shmem/memory/layout.h"
#include "shmem/memory/linux.h"
#include "shmem/memory/mapping.h"

// `page` stands for the pages from `start` to `end`.
struct parked {
    uintptr_t start, end;
    char *page;
    LIST_ENTRY(parked) link;
};

static LIST_HEAD(, parked) all_parked;

bool shmwin_park_is_unseen(uintptr_t start)
{
    const char *page = (const char *)start;
    return page[0] == 0 && memcmp(page, page + 1, shmwin_page_size() - 1) == 0;
}

char *shmwin_park(uintptr_t start)
{
    size_t bytes = shmwin_page_size();
    volatile char *first = (volatile char *)start;
    // Linux gives a mapping the anon_vma that decides on merging only at its first store.
    *first = *first;
    if (!shmwin_park_is_unseen(start) && mprotect((void *)start, bytes, PROT_NONE) != 0)
        return NULL;
    char *page =
        shmwin_mremap((void *)start, bytes, bytes, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, NULL);
    if (page != MAP_FAILED)
        return page;
    mprotect((void *)start, bytes, PROT_READ | PROT_WRITE);
    return NULL;
}

// Changing the protection of a whole mapping takes no resource, so this cannot fail.
void shmwin_park_undo(char *page, uintptr_t start)
{
    size_t bytes = shmwin_page_size();
    mprotect(page, bytes, PROT_READ);
    mprotect((void *)start, bytes, PROT_READ | PROT_WRITE);
    memcpy((void *)start, page, bytes);
    munmap(page, bytes);
}

void shmwin_park_keep(char *page, uintptr_t start, uintptr_t end)
{
    size_t bytes = shmwin_page_size();
    struct parked *parked = malloc(sizeof *parked);
    if (!parked || mprotect(page, bytes, PROT_READ | PROT_WRITE) != 0) {
        munmap(page, bytes);
        free(parked);
        return;
    }
    memset(page, 0, bytes);
    *parked = (struct parked){.start = start, .end = end, .page = page};
    LIST_INSERT_HEAD(&all_parked, parked, link);
}

// Parks a page again for the part of a range that has not come back yet. `whole` is as long as that
// part, and only its first page is kept.
static void park_again(char *whole, uintptr_t start, uintptr_t end)
{
    if (start == end)
        return;
    munmap(whole + shmwin_page_size(), end - start - shmwin_page_size());
    shmwin_park_keep(whole, start, end);
}

static char *cut_out(struct parked *parked, uintptr_t start, uintptr_t end)
{
    struct parked old = *parked;
    char *whole =
        shmwin_mremap(old.page, shmwin_page_size(), old.end - old.start, MREMAP_MAYMOVE, NULL);
    if (whole == MAP_FAILED)
        return NULL;
    LIST_REMOVE(parked, link);
    free(parked);
    park_again(whole, old.start, start);
    park_again(whole + (end - old.start), end, old.end);
    return whole + (start - old.start);
}

char *shmwin_unpark(uintptr_t start, uintptr_t *end)
{
    struct parked *parked, *found = NULL;
    LIST_FOREACH (parked, &all_parked, link) {
        if (parked->start > start)
            *end = shmwin_min(*end, parked->start);
        else if (parked->end > start)
            found = parked;
    }
    if (!found)
        return NULL;
    *end = shmwin_min(*end, found->end);
    return cut_out(found, start, *end);
}

void shmwin_park_forget(uintptr_t start, uintptr_t end)
{
    for (struct parked *parked = LIST_FIRST(&all_parked), *next; parked; parked = next) {
        next = LIST_NEXT(parked, link);
        if (parked->start >= end || parked->end <= start)
            continue;
        LIST_REMOVE(parked, link);
        munmap(parked->page, shmwin_page_size());
        free(parked);
    }
}
