#include "shmem/memory/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "shmem/memory/layout.h"

#define PRESENT_OR_SWAPPED (UINT64_C(3) << 62)

enum { HEX = 16, DECIMAL = 10, MOST_GUARD_BYTES = 1 << 20, PAGES_PER_READ = 512 };
enum { CHUNK_BYTES = 2048, LINE_BYTES = 128 };

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

// "start-end access offset device inode name"
static struct shmwin_mapping parse_entry(char *text, size_t number)
{
    struct shmwin_mapping mapping = {.number = number};
    mapping.start = strtoull(text, &text, HEX);
    mapping.end = strtoull(text + 1, &text, HEX);
    mapping.protection = (text[1] == 'r' ? PROT_READ : 0) | (text[2] == 'w' ? PROT_WRITE : 0) |
                         (text[3] == 'x' ? PROT_EXEC : 0);
    mapping.is_shared = text[4] == 's';
    mapping.offset = strtoull(text + sizeof "rwxp", &text, HEX);
    unsigned major = (unsigned)strtoul(text, &text, HEX);
    mapping.device = makedev(major, (unsigned)strtoul(text + 1, &text, HEX));
    mapping.inode = strtoull(text, &text, DECIMAL);
    const char *name = text + strspn(text, " ");
    mapping.is_anonymous = mapping.inode == 0 &&
                           (!*name || starts_with(name, "[heap]") || starts_with(name, "[anon:"));
    return mapping;
}

// Keeps the start of each line, which has all the numbers and enough of the name.
struct reader {
    int fd;
    ssize_t at, end;
    char chunk[CHUNK_BYTES], line[LINE_BYTES];
};

static bool read_line(struct reader *reader)
{
    for (size_t length = 0;;) {
        if (reader->at == reader->end) {
            reader->at = 0;
            reader->end = TEMP_FAILURE_RETRY(read(reader->fd, reader->chunk, CHUNK_BYTES));
            if (reader->end <= 0)
                return false;
        }
        char letter = reader->chunk[reader->at++];
        if (letter == '\n') {
            reader->line[length] = '\0';
            return true;
        }
        reader->line[length] = letter;
        length += length < LINE_BYTES - 1;
    }
}

bool shmwin_mappings_visit(bool (*visit)(const struct shmwin_mapping *mapping, void *context),
                           void *context)
{
    struct reader reader = {.fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC)};
    if (reader.fd < 0)
        return false;
    struct shmwin_mapping mapping = {0};
    for (bool goes_on = true; goes_on && read_line(&reader);) {
        mapping = parse_entry(reader.line, mapping.number + 1);
        goes_on = visit(&mapping, context);
    }
    close(reader.fd);
    return mapping.end != 0;
}

static bool count_one(const struct shmwin_mapping *mapping, void *count)
{
    *(size_t *)count = mapping->number;
    return true;
}

size_t shmwin_mappings_count(void)
{
    size_t count = 0;
    shmwin_mappings_visit(count_one, &count);
    return count;
}

bool shmwin_mapping_is_of(const struct shmwin_mapping *mapping, int fd)
{
    struct stat status;
    return mapping->is_shared && fstat(fd, &status) == 0 && mapping->inode == status.st_ino &&
           mapping->device == status.st_dev;
}

// For the first mapping that ends above `address`, and the one before it.
struct search {
    uintptr_t address;
    struct shmwin_mapping before, found;
};

static bool search_on(const struct shmwin_mapping *mapping, void *context)
{
    struct search *search = context;
    search->before = search->found;
    search->found = *mapping;
    return mapping->end <= search->address;
}

// Linux labels only the main thread's stack. Another thread's is recognised by the small
// inaccessible guard below it.
static bool is_thread_stack(const struct shmwin_mapping *mapping,
                            const struct shmwin_mapping *before)
{
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    bool guarded = before->end == mapping->start && before->is_anonymous &&
                   before->protection == PROT_NONE &&
                   before->end - before->start <= MOST_GUARD_BYTES;
    return guarded || (mapping->start <= frame && frame < mapping->end);
}

enum shmwin_mapping_kind shmwin_mapping_at(uintptr_t address, int backing,
                                           struct shmwin_mapping *found)
{
    struct search search = {.address = address};
    shmwin_mappings_visit(search_on, &search);
    *found = search.found;
    if (found->end <= address) {
        found->end = UINTPTR_MAX;
        return SHMWIN_MAPPING_OTHER;
    }
    if (found->start > address) {
        *found = (struct shmwin_mapping){.start = search.before.end, .end = found->start};
        return SHMWIN_MAPPING_NONE;
    }
    if (found->is_anonymous && found->protection == (PROT_READ | PROT_WRITE) &&
        !is_thread_stack(found, &search.before))
        return SHMWIN_MAPPING_PLAIN;
    return found->offset == found->start && shmwin_mapping_is_of(found, backing)
               ? SHMWIN_MAPPING_BACKING
               : SHMWIN_MAPPING_OTHER;
}

void *shmwin_mremap(void *from, size_t bytes, size_t new_bytes, int flags, void *to)
{
    return (void *)syscall(SYS_mremap, from, bytes, new_bytes, flags, to);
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
