#include "shmem/share/snapshot.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shmem/memory/budget.h"
#include "shmem/memory/file.h"
#include "shmem/memory/mapping.h"

#define REMEDY "; osc_shmwin_pool=false and shmwin_remap=false keep the program's memory private\n"

enum {
    STAT_BLOCK = 512,
    READ_WRITE = PROT_READ | PROT_WRITE,
    IN_PLACE = MAP_PRIVATE | MAP_NORESERVE | MAP_FIXED,
};

static void say(const char *line)
{
    TEMP_FAILURE_RETRY(write(STDERR_FILENO, line, strlen(line)));
}

// A fork is often just the way to an exec, and must not run the node out of memory. The copy and
// the child's memory exist together for a moment.
static bool can_afford_copy(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 &&
           (size_t)status.st_blocks * STAT_BLOCK <= shmwin_budget().available / 3;
}

int shmwin_snapshot_take(int fd)
{
    static bool has_warned;
    struct shmwin_handle handle;
    int copy = can_afford_copy(fd) ? shmwin_file_create(SHMWIN_ADDRESS_SPACE, &handle) : -1;
    if (copy >= 0 && shmwin_file_copy(fd, 0, SHMWIN_ADDRESS_SPACE, copy))
        return copy;
    if (copy >= 0)
        close(copy);
    if (!has_warned)
        say("shmwin: fork: there is no memory or descriptor to copy the memory that peers can map, "
            "so the child may see its parent's later stores to it" REMEDY);
    has_warned = true;
    return -1;
}

bool shmwin_map_privately(int fd, uintptr_t start, uintptr_t end, size_t offset)
{
    return mmap((void *)start, end - start, READ_WRITE, IN_PLACE, fd, (off_t)offset) != MAP_FAILED;
}

// Mapping the copy would be quicker, but allocators count on MADV_DONTNEED to zero their pages.
static bool read_in(int copy, const struct shmwin_mapping *mapping)
{
    char *start = (char *)mapping->start;
    size_t bytes = mapping->end - mapping->start;
    return mmap(start, bytes, READ_WRITE, IN_PLACE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED &&
           shmwin_file_read(copy, mapping->offset, mapping->offset + bytes, start);
}

struct files {
    int original, copy;
};

static bool make_private(const struct shmwin_mapping *mapping, void *context)
{
    const struct files *files = context;
    if (!shmwin_mapping_is_of(mapping, files->original))
        return true;
    if (files->copy >= 0
            ? read_in(files->copy, mapping)
            : shmwin_map_privately(files->original, mapping->start, mapping->end, mapping->offset))
        mprotect((void *)mapping->start, mapping->end - mapping->start, mapping->protection);
    else
        say("shmwin: fork: the child lacks some of the memory that peers can map" REMEDY);
    return true;
}

// Linux is asked because the program may have unmapped, moved or protected the memory.
bool shmwin_snapshot_adopt(int fd, int copy)
{
    return shmwin_mappings_visit(make_private, &(struct files){fd, copy});
}
