#include "osc_sm/collectives/stage.h"

#include "osc_sm/runtime/host/accelerator.h"

#include <stdlib.h>

static uintptr_t block_address(const struct shmwin_stage *stage, int block)
{
    return (uintptr_t)stage->address + (uintptr_t)(stage->extent * block);
}

static int pack(const struct shmwin_stage *stage, int block)
{
    const struct shmwin_buffer *items = &stage->typemap.buffer;
    uintptr_t from = block_address(stage, block);
    char *to = stage->copy + stage->stride * block;
    return items->plan ? shmwin_host_pack(to, (const void *)from, stage->count, stage->type)
                       : shmwin_host_copy(to, (const void *)(from + items->address), items->bytes);
}

static int unpack(const struct shmwin_stage *stage, int block)
{
    const struct shmwin_buffer *items = &stage->typemap.buffer;
    uintptr_t to = block_address(stage, block);
    const char *from = stage->copy + stage->stride * block;
    return items->plan ? shmwin_host_unpack((void *)to, stage->count, stage->type, from)
                       : shmwin_host_copy((void *)(to + items->address), from, items->bytes);
}

static bool is_on_device(const struct shmwin_stage *stage)
{
    return shmwin_host_is_on_device(
        (const void *)((uintptr_t)stage->address + (uintptr_t)shmwin_datatype_start(stage->type)));
}

int shmwin_stage_open(struct shmwin_stage *stage, bool may_be_on_device, int read_block)
{
    stage->copy = NULL;
    int status = shmwin_typemap_init(&stage->typemap, stage->type, stage->count);
    if (status != MPI_SUCCESS)
        return status == MPI_ERR_RMA_RANGE ? MPI_ERR_COUNT : status;
    stage->buffer = shmwin_buffer_shifted(stage->typemap.buffer, (uintptr_t)stage->address);
    stage->stride = stage->extent = shmwin_datatype_extent(stage->type) * (ptrdiff_t)stage->count;
    size_t bytes = stage->buffer.bytes;
    if (!may_be_on_device || !bytes || !is_on_device(stage))
        return MPI_SUCCESS;

    stage->copy = reallocarray(NULL, (size_t)stage->blocks, bytes);
    if (!stage->copy)
        return MPI_ERR_NO_MEM;
    stage->buffer = (struct shmwin_buffer){.address = (uintptr_t)stage->copy, .bytes = bytes};
    stage->stride = (ptrdiff_t)bytes;
    return read_block == SHMWIN_NO_BLOCK ? MPI_SUCCESS : pack(stage, read_block);
}

int shmwin_stage_close(struct shmwin_stage *stage, bool is_written, int status)
{
    if (!stage->copy)
        return status;
    for (int block = 0; is_written && status == MPI_SUCCESS && block < stage->blocks; block++)
        status = unpack(stage, block);
    free(stage->copy);
    return status;
}
