#include "tests/mpi/support/buffer.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/mpi/support/hints.h"

enum { MARGIN = 64, MARGIN_BYTE = 0xa5, ROOM_BYTES = BORROWED_BYTES + 2 * MARGIN };

static alignas(16) char static_room[ROOM_BYTES];
static char *stack_room;

void buffer_lend_stack(void (*body)(const struct kind *), const struct kind *kind)
{
    alignas(16) char room[ROOM_BYTES];
    stack_room = room;
    body(kind);
    stack_room = NULL;
}

// Inlined, it makes GCC 12 see a dangling pointer.
SHMWIN_NOINLINE void *pool_alloc(size_t bytes)
{
    void *memory = NULL;
    MPI_Info info = hints_create("mpool_hints=mpool=shmwin");
    MPI_Alloc_mem((MPI_Aint)bytes, info, &memory);
    MPI_Info_free(&info);
    return memory;
}

static char *allocate_aligned(size_t alignment, size_t bytes)
{
    void *block;
    CHECK(posix_memalign(&block, alignment, bytes) == 0);
    return block;
}

static void place_on_pages(struct buffer *buffer)
{
    size_t page = (size_t)getpagesize();
    size_t partial = buffer->memory == MEMORY_PARTIAL_PAGES ? PARTIAL_PAGE_BYTES : 0;
    if (buffer->size > 0 && !partial)
        buffer->size = (buffer->size + page - 1) / page * page;
    else if (buffer->size > 0 && buffer->size < page + 2 * partial)
        buffer->size = page + 2 * partial;
    buffer->block = allocate_aligned(page, page + buffer->size + MARGIN);
    buffer->base = buffer->block + page - partial;
}

static void place_in_block(struct buffer *buffer, MPI_Comm comm)
{
    size_t bytes = MARGIN + buffer->size + MARGIN;
    if (buffer->memory == MEMORY_HEAP) {
        buffer->block = allocate_aligned(16, bytes);
    } else if (buffer->memory == MEMORY_ALLOC_MEM) {
        buffer->block = pool_alloc(bytes);
    } else if (buffer->memory == MEMORY_OTHER_WINDOW) {
        MPI_Win_allocate((MPI_Aint)bytes, 1, MPI_INFO_NULL, comm, &buffer->block, &buffer->host);
        CHECK_SERVED(buffer->host);
    } else {
        CHECK(bytes <= ROOM_BYTES);
        buffer->block = buffer->memory == MEMORY_STACK ? stack_room : static_room;
    }
    CHECK(buffer->block);
    buffer->base = buffer->block + MARGIN;
}

struct buffer buffer_open(enum memory memory, size_t bytes, MPI_Comm comm)
{
    struct buffer buffer = {.size = bytes, .memory = memory};
    if (memory == MEMORY_BY_RANK) {
        int rank;
        MPI_Comm_rank(comm, &rank);
        buffer.memory = rank % 2 ? MEMORY_ALLOC_MEM : MEMORY_HEAP;
    }
    if (memory == MEMORY_WHOLE_PAGES || memory == MEMORY_PARTIAL_PAGES)
        place_on_pages(&buffer);
    else
        place_in_block(&buffer, comm);
    memset(buffer.base - MARGIN, MARGIN_BYTE, MARGIN);
    memset(buffer.base + buffer.size, MARGIN_BYTE, MARGIN);
    return buffer;
}

void buffer_close(struct buffer *buffer)
{
    CHECK_FILLED(buffer->base - MARGIN, MARGIN_BYTE, MARGIN);
    CHECK_FILLED(buffer->base + buffer->size, MARGIN_BYTE, MARGIN);
    if (buffer->memory == MEMORY_ALLOC_MEM)
        MPI_Free_mem(buffer->block);
    else if (buffer->memory == MEMORY_OTHER_WINDOW)
        MPI_Win_free(&buffer->host);
    else if (buffer->memory != MEMORY_STACK && buffer->memory != MEMORY_STATIC)
        free(buffer->block);
}
