#include "shmem/share/mapping.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shmem/memory/layout.h"

#define PRESENT_OR_SWAPPED (UINT64_C(3) << 62)

// Pages that have moved stay a mapping of their own. Malloc fails at 65,530 mappings by default.
enum { MOST_LINES = 16384 };

enum { HEX = 16, DECIMAL = 10, MOST_GUARD_BYTES = 1 << 20, PAGES_PER_READ = 512 };

// A line of /proc/self/maps: "start-end access offset device inode name".
struct line {
    size_t number;
    uintptr_t start, end;
    char access[sizeof "rwxp"];
    uint64_t offset, inode;
    bool anonymous; // and not one of the kernel's own, such as [stack]
};

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static struct line parse_line(char *text)
{
    struct line line = {0};
    line.start = strtoull(text, &text, HEX);
    line.end = strtoull(text + 1, &text, HEX);
    memcpy(line.access, text + 1, sizeof line.access - 1);
    line.offset = strtoull(text + sizeof line.access, &text, HEX);
    line.inode = strtoull(strchrnul(text + 1, ' '), &text, DECIMAL);
    const char *name = text + strspn(text, " \n");
    line.anonymous =
        line.inode == 0 && (!*name || starts_with(name, "[heap]") || starts_with(name, "[anon:"));
    return line;
}

// Finds the first line that ends above `address`, and the one before it.
static bool find_line(uintptr_t address, struct line *line, struct line *before)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return false;
    char *text = NULL;
    size_t room = 0;
    *line = *before = (struct line){0};
    while (line->end <= address && getline(&text, &room, maps) > 0) {
        *before = *line;
        *line = parse_line(text);
        line->number = before->number + 1;
    }
    free(text);
    fclose(maps);
    return line->end > address;
}

// The kernel names only the main thread's stack. The others' stand on a small inaccessible guard.
static bool is_thread_stack(const struct line *line, const struct line *before)
{
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    bool guarded = before->end == line->start && before->anonymous &&
                   strcmp(before->access, "---p") == 0 &&
                   before->end - before->start <= MOST_GUARD_BYTES;
    return guarded || (line->start <= frame && frame < line->end);
}

static bool is_mirror(const struct line *line, int mirror)
{
    struct stat status;
    return strcmp(line->access, "rw-s") == 0 && line->offset == line->start &&
           fstat(mirror, &status) == 0 && line->inode == status.st_ino;
}

enum shmwin_mapping_kind shmwin_mapping_at(uintptr_t address, int mirror, uintptr_t *end)
{
    struct line line;
    struct line before;
    *end = UINTPTR_MAX;
    if (!find_line(address, &line, &before))
        return SHMWIN_MAPPING_OTHER;
    if (line.start > address) {
        *end = line.start;
        return SHMWIN_MAPPING_NONE;
    }
    *end = line.end;
    if (line.anonymous && strcmp(line.access, "rw-p") == 0 && !is_thread_stack(&line, &before))
        return line.number <= MOST_LINES ? SHMWIN_MAPPING_PLAIN : SHMWIN_MAPPING_OTHER;
    return is_mirror(&line, mirror) ? SHMWIN_MAPPING_MIRROR : SHMWIN_MAPPING_OTHER;
}

static bool visit_pages(int pagemap, size_t first, size_t count,
                        bool (*visit)(uintptr_t start, uintptr_t end))
{
    uint64_t entries[PAGES_PER_READ];
    size_t bytes = count * sizeof *entries;
    if (pread(pagemap, entries, bytes, (off_t)(first * sizeof *entries)) != (ssize_t)bytes)
        return false;
    size_t page = shmwin_page_size();
    for (size_t i = 0; i < count; i++) {
        size_t run = i;
        while (i < count && entries[i] & PRESENT_OR_SWAPPED)
            i++;
        if (i > run && !visit((first + run) * page, (first + i) * page))
            return false;
    }
    return true;
}

bool shmwin_mapping_visit_used(uintptr_t start, uintptr_t end,
                               bool (*visit)(uintptr_t start, uintptr_t end))
{
    // mincore would be simpler, but cannot tell a page in swap from one that was never touched.
    int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    if (pagemap < 0)
        return false;
    size_t limit = end / shmwin_page_size();
    bool done = true;
    for (size_t first = start / shmwin_page_size(); done && first < limit; first += PAGES_PER_READ)
        done = visit_pages(pagemap, first, shmwin_min(limit - first, PAGES_PER_READ), visit);
    close(pagemap);
    return done;
}
