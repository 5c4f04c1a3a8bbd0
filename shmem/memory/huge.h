// Whether this process can have huge pages, and how many. All functions are thread-safe.
#pragma once

#include "shmem/memory/budget.h"
#include "shmem/memory/file.h"

enum shmwin_huge_pages { SHMWIN_HUGE_PAGES_AUTO, SHMWIN_HUGE_PAGES_TRUE, SHMWIN_HUGE_PAGES_FALSE };

// Why a window's pages have the size that they have.
enum shmwin_page_reason {
    SHMWIN_PAGES_TOO_SMALL,
    SHMWIN_PAGES_HUGE_BY_TOUCH,
    SHMWIN_PAGES_HUGE_AT_ONCE,
    SHMWIN_PAGES_OVER_BOUND, // some may be huge
    SHMWIN_PAGES_UNWANTED,
    // The node's or the process's settings rule out huge pages.
    SHMWIN_PAGES_NOT_BUILT_IN,
    SHMWIN_PAGES_OFF_FOR_MACHINE,
    SHMWIN_PAGES_OFF_FOR_PROCESS,
    SHMWIN_PAGES_DENIED,
    // From here on, only the tmpfs of tmpfs.h is lacking.
    SHMWIN_PAGES_NO_NAMESPACES_LEFT,
    SHMWIN_PAGES_NAMESPACES_FOR_ROOT,
    SHMWIN_PAGES_APPARMOR,
    SHMWIN_PAGES_SECCOMP,
    SHMWIN_PAGES_VALGRIND,
    SHMWIN_PAGES_MOUNT_FAILED,
    SHMWIN_PAGE_REASONS
};

struct shmwin_page_words {
    const char *cause;
    const char *remedy; // the setting that would give huge pages; NULL if there is none to change
};

struct shmwin_page_words shmwin_explain_pages(enum shmwin_page_reason reason);

// SHMWIN_PAGES_HUGE_BY_TOUCH if private memory gets huge pages on MADV_HUGEPAGE, else why not.
enum shmwin_page_reason shmwin_huge_private_offer(void);

// As shmwin_file_create, for an empty file. `offer` is SHMWIN_PAGES_HUGE_BY_TOUCH if the file gets
// huge pages on MADV_HUGEPAGE, else why not.
int shmwin_huge_file_create(struct shmwin_handle *handle, enum shmwin_page_reason *offer);

// Whether Linux is set to give huge pages to all shared memory that does not decline them.
bool shmwin_huge_is_unasked(void);

// One touch of a huge page takes all its memory, so a window that is used sparsely grows 512-fold.
// To bound that without a counter that all processes share, each of the `processes` gets an equal
// part of the budget as its allowance, and a window uses up some of the allowances of its ranks.
// Returns what is left of the caller's.
size_t shmwin_huge_allowance(const struct shmwin_budget *budget, enum shmwin_huge_pages wish,
                             size_t processes);

// Takes one window's part, which is not 0, from the allowance, and gives it back. To repay 0 does
// nothing.
void shmwin_huge_draw(size_t bytes);
void shmwin_huge_repay(size_t bytes);
