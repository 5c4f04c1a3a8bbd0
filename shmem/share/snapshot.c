#include "shmem/share/snapshot.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shmem/memory/budget.h"

#define REMEDY "; osc_shmwin_pool=false and shmwin_remap=false keep the program's memory private\n"

enum { STAT_BLOCK = 512, PRIVATE = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

static void say(const char *line)
{
    TEMP_FAILURE_RETRY(write(STDERR_FILENO, line, strlen(line)));
}

static size_t bytes_of(const struct shmwin_snapshot_part *part)
{
    return part->mapping.end - part->mapping.start;
}

struct listing {
    struct shmwin_snapshot *snapshot;
    int fd;
};

// The kernel is asked because the program may have unmapped, moved or protected the memory.
static bool list_part(const struct shmwin_mapping *mapping, void *context)
{
    const struct listing *listing = context;
    struct shmwin_snapshot *snapshot = listing->snapshot;
    if (mapping->is_not_inherited || !shmwin_mapping_is_of(mapping, listing->fd))
        return true;
    if (snapshot->count == snapshot->room) {
        size_t room = 2 * snapshot->room + 1;
        void *parts = reallocarray(snapshot->parts, room, sizeof *snapshot->parts);
        snapshot->is_blind = !parts;
        if (!parts)
            return false;
        snapshot->parts = parts;
        snapshot->room = room;
    }
    snapshot->parts[snapshot->count++] = (struct shmwin_snapshot_part){.mapping = *mapping};
    return true;
}

// A fork is often just the way to an exec, and must not run the machine out of memory.
static bool can_afford_copy(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 &&
           (size_t)status.st_blocks * STAT_BLOCK <= shmwin_budget().available / 2;
}

static bool copy_to_memory(struct shmwin_snapshot_part *part, int fd)
{
    size_t bytes = bytes_of(part), offset = part->mapping.offset;
    char *copy = mmap(NULL, bytes, PROT_READ | PROT_WRITE, PRIVATE, -1, 0);
    if (copy == MAP_FAILED)
        return false;
    if (shmwin_file_read(fd, offset, offset + bytes, copy))
        part->copy = copy;
    else
        munmap(copy, bytes);
    return part->copy;
}

static bool copy_to_spill(struct shmwin_snapshot *snapshot, struct shmwin_snapshot_part *part,
                          int fd)
{
    size_t offset = part->mapping.offset;
    part->is_spilled =
        (snapshot->spill.id || shmwin_file_create(SHMWIN_ADDRESS_SPACE, &snapshot->spill) >= 0) &&
        shmwin_file_copy(fd, offset, offset + bytes_of(part), snapshot->spill.fd);
    return part->is_spilled;
}

void shmwin_snapshot_take(struct shmwin_snapshot *snapshot, int fd, bool hides)
{
    static bool has_warned;
    snapshot->hides = hides;
    if (!shmwin_mappings_visit(true, list_part, &(struct listing){snapshot, fd}) ||
        snapshot->is_blind) {
        snapshot->is_blind = true;
        snapshot->count = 0;
    }
    bool is_whole = !snapshot->is_blind && can_afford_copy(fd);
    for (size_t i = 0; i < snapshot->count; i++) {
        struct shmwin_snapshot_part *part = &snapshot->parts[i];
        is_whole = is_whole && (copy_to_memory(part, fd) || copy_to_spill(snapshot, part, fd));
        if (hides)
            madvise((void *)part->mapping.start, bytes_of(part), MADV_DONTFORK);
    }
    if (!is_whole && !has_warned)
        say("shmwin: fork: there is no memory or descriptor to copy the memory that peers can map, "
            "so the child may see its parent's later stores to it" REMEDY);
    has_warned |= !is_whole;
}

// The array is kept for the next fork: a signal handler cannot free it.
static void make_empty(struct shmwin_snapshot *snapshot)
{
    if (snapshot->spill.id)
        close(snapshot->spill.fd);
    *snapshot = (struct shmwin_snapshot){.parts = snapshot->parts, .room = snapshot->room};
}

void shmwin_snapshot_drop(struct shmwin_snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->count; i++) {
        const struct shmwin_snapshot_part *part = &snapshot->parts[i];
        if (snapshot->hides)
            madvise((void *)part->mapping.start, bytes_of(part), MADV_DOFORK);
        if (part->copy)
            munmap(part->copy, bytes_of(part));
    }
    make_empty(snapshot);
}

bool shmwin_map_privately(int fd, uintptr_t start, uintptr_t end, size_t offset)
{
    return mmap((void *)start, end - start, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_NORESERVE | MAP_FIXED, fd, (off_t)offset) != MAP_FAILED;
}

// Maps zeros at the part's addresses, unless an earlier fork handler has been given them.
static bool make_room(const struct shmwin_snapshot_part *part, int fd, bool is_hidden)
{
    void *start = (void *)part->mapping.start;
    void *found =
        mmap(start, bytes_of(part), PROT_READ | PROT_WRITE, PRIVATE | MAP_FIXED_NOREPLACE, -1, 0);
    if (found == start)
        return true;
    if (found != MAP_FAILED)
        munmap(found, bytes_of(part));
    struct shmwin_mapping there; // emulators ignore MADV_DONTFORK
    return (!is_hidden ||
            shmwin_mapping_at(part->mapping.start, fd, &there) == SHMWIN_MAPPING_BACKING) &&
           mmap(start, bytes_of(part), PROT_READ | PROT_WRITE, PRIVATE | MAP_FIXED, -1, 0) == start;
}

static bool adopt_part(const struct shmwin_snapshot_part *part, int fd,
                       const struct shmwin_snapshot *snapshot)
{
    char *start = (char *)part->mapping.start;
    size_t bytes = bytes_of(part), offset = part->mapping.offset;
    if (!make_room(part, fd, snapshot->hides))
        return false;
    if (part->copy)
        return shmwin_mremap(part->copy, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, start) ==
               start;
    if (part->is_spilled)
        return shmwin_file_read(snapshot->spill.fd, offset, offset + bytes, start);
    return shmwin_map_privately(fd, part->mapping.start, part->mapping.end, offset);
}

void shmwin_snapshot_adopt(struct shmwin_snapshot *snapshot, int fd)
{
    for (size_t i = 0; i < snapshot->count; i++) {
        const struct shmwin_snapshot_part *part = &snapshot->parts[i];
        if (adopt_part(part, fd, snapshot))
            mprotect((void *)part->mapping.start, bytes_of(part), part->mapping.protection);
        else
            say("shmwin: fork: the child lacks some of the memory that peers can map" REMEDY);
    }
    make_empty(snapshot);
}
