#include "shmem/memory/private.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "shmem/memory/policy.h"

static size_t whole_pages_of(const struct shmwin_private_block *block)
{
    return block->bytes & ~(shmwin_page_size() - 1);
}

int shmwin_private_allocate(struct shmwin_stretch span, const struct shmwin_page_plan *plan,
                            struct shmwin_private_block *block)
{
    void *base = NULL;
    if (span.bytes && posix_memalign(&base, span.alignment, span.bytes) != 0)
        return -ENOMEM;
    *block = (struct shmwin_private_block){base, span.bytes, span.alignment,
                                           plan->placement == SHMWIN_PLACEMENT_INTERLEAVE};
    if (block->is_interleaved)
        shmwin_interleave_private(base, whole_pages_of(block), true);
    size_t huge_end = span.bytes & ~(shmwin_huge_page_size() - 1);
    if (plan->huge_bytes)
        madvise((char *)base + huge_end - plan->huge_bytes, plan->huge_bytes, MADV_HUGEPAGE);
    return 0;
}

void shmwin_private_free(struct shmwin_private_block *block)
{
    if (!block->base)
        return;
    if (block->is_interleaved)
        shmwin_interleave_private(block->base, whole_pages_of(block), false);
    free(block->base);
    // glibc keeps freed memory for blocks up to the largest size that it has seen freed. An aligned
    // block counts with its padding when it is asked for and without it when it is freed, so each
    // one would be mapped and faulted in anew. This shows glibc the padded size.
    if (block->bytes < SHMWIN_PRIVATE_HUGE_THRESHOLD) {
        void *volatile padded = malloc(block->bytes + block->alignment + shmwin_page_size());
        free(padded);
    }
    *block = (struct shmwin_private_block){0};
}
