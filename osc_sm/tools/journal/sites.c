#include "osc_sm/tools/journal/sites.h"

#include "osc_sm/tools/journal/journal.h"

#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 2 * SHMWIN_MOST_SITES };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local volatile bool is_in_mutex;

// A hash table from a stack's hash to its site. A key is stored after its site, and never changes,
// so readers need no lock.
static struct bucket {
    _Atomic uint64_t key;
    uint32_t site;
} buckets[BUCKETS];

struct search {
    uintptr_t address;
    struct shmwin_object found;
};

static int visit_object(struct dl_phdr_info *object, size_t size, void *context)
{
    struct search *search = context;
    (void)size;
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         part++)
        if (part->p_type == PT_LOAD &&
            search->address - object->dlpi_addr - part->p_vaddr < part->p_memsz)
            search->found = (struct shmwin_object){
                *object->dlpi_name ? object->dlpi_name : "/proc/self/exe", object->dlpi_addr};
    return search->found.path != NULL;
}

// dladdr would also go through all of the file's symbols.
struct shmwin_object shmwin_object_at(uintptr_t address)
{
    struct search search = {address, {NULL, 0}};
    dl_iterate_phdr(visit_object, &search);
    return search.found;
}

// False in a signal handler that has interrupted the mutex's holder.
static bool lock(void)
{
    if (is_in_mutex)
        return false;
    is_in_mutex = true;
    pthread_mutex_lock(&mutex);
    return true;
}

static void unlock(void)
{
    pthread_mutex_unlock(&mutex);
    is_in_mutex = false;
}

// SHMWIN_MOST_FILES if there is no room.
static uint16_t enter_file(const char *path)
{
    struct shmwin_journal *journal = shmwin_journal;
    uint16_t file = 0;
    if (!lock())
        return SHMWIN_MOST_FILES;
    while (file < journal->files &&
           strncmp(journal->file[file], path, sizeof *journal->file - 1) != 0)
        file++;
    if (file == journal->files && file < SHMWIN_MOST_FILES)
        snprintf(journal->file[journal->files++], sizeof *journal->file, "%.1023s", path);
    unlock();
    return file;
}

// Never 0, which marks an empty bucket.
static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return (hash ^ hash >> 32) | UINT64_C(1) << 63;
}

static struct bucket *bucket_of(uint64_t key)
{
    size_t at = key % BUCKETS;
    while (buckets[at].key && buckets[at].key != key)
        at = (at + 1) % BUCKETS;
    return &buckets[at];
}

static uint32_t enter_site(uint64_t key, const struct shmwin_site *frames)
{
    if (!lock())
        return 0;
    struct bucket *bucket = bucket_of(key);
    if (!bucket->key && shmwin_journal->sites < SHMWIN_MOST_SITES) {
        shmwin_journal->site[shmwin_journal->sites] = *frames;
        bucket->site = shmwin_journal->sites++;
        bucket->key = key;
    }
    uint32_t site = bucket->site;
    unlock();
    return site;
}

// Deep programs reach one line by many stacks. When the journal's tables are nearly full, new
// stacks keep only their first frame, so that the rest of the room goes to new lines.
static size_t affordable_depth(void)
{
    const struct shmwin_journal *journal = shmwin_journal;
    return journal->sites < SHMWIN_MOST_SITES / 4 * 3 && journal->rows < SHMWIN_MOST_ROWS / 2 &&
                   journal->windows < SHMWIN_MOST_WINDOWS / 2
               ? SHMWIN_SITE_DEPTH
               : 1;
}

static uint64_t hash_stack(const uintptr_t *return_addresses, size_t count)
{
    uint64_t key = mix(0, count);
    for (size_t i = 0; i < count; i++)
        key = mix(key, return_addresses[i]);
    return key;
}

// The byte before a return address lies in the call, and so in the caller's line.
SHMWIN_NOINLINE static uint32_t enter_stack(uint64_t key, const uintptr_t *return_addresses,
                                            size_t count)
{
    struct shmwin_site site = {0};
    char path[PATH_MAX];
    for (size_t i = 0; i < count && shmwin_journal->sites < SHMWIN_MOST_SITES; i++) {
        struct shmwin_object object = shmwin_object_at(return_addresses[i] - 1);
        if (object.path && realpath(object.path, path))
            site.frame[site.depth++] = (struct shmwin_frame){
                (uint32_t)(return_addresses[i] - 1 - object.base), enter_file(path), false};
    }
    return enter_site(key, &site);
}

uint32_t shmwin_site_of_stack(const uintptr_t *return_addresses, size_t count)
{
    count = shmwin_min(count, SHMWIN_SITE_DEPTH);
    uint64_t key = hash_stack(return_addresses, count);
    struct bucket *bucket = bucket_of(key);
    if (bucket->key == key)
        return bucket->site;
    if (count > affordable_depth())
        return shmwin_site_at(*return_addresses);
    return count ? enter_stack(key, return_addresses, count) : 0;
}

uint32_t shmwin_site_at(uintptr_t return_address)
{
    uint64_t key = hash_stack(&return_address, 1);
    struct bucket *bucket = bucket_of(key);
    return bucket->key == key ? bucket->site : enter_stack(key, &return_address, 1);
}

struct shmwin_frame shmwin_frame_in_script(const char *file, int line)
{
    return (struct shmwin_frame){(uint32_t)line, enter_file(file), true};
}

uint32_t shmwin_site_of_frames(const struct shmwin_site *frames)
{
    uint64_t key = 0;
    for (size_t i = 0; i < frames->depth; i++)
        key = mix(key, (uint64_t)frames->frame[i].file << 32 | frames->frame[i].offset);
    if (!key)
        return 0;
    struct bucket *bucket = bucket_of(key);
    return bucket->key == key ? bucket->site : enter_site(key, frames);
}
