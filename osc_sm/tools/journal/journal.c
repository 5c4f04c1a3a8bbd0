#include "osc_sm/tools/journal/journal.h"

#include "osc_sm/runtime/config/message.h"
#include "osc_sm/runtime/config/settings.h"
#include "osc_sm/runtime/host/job.h"
#include "shmem/memory/file.h"
#include "shmem/sync/wait.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

enum { BUCKETS = 2 * SHMWIN_MOST_SITES };

#define SCRIPT_KEY (UINT64_C(1) << 63)

struct shmwin_journal *shmwin_journal;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

// A key is stored after its site, and never changes, so readers need no lock.
static struct bucket {
    _Atomic uint64_t key;
    uint32_t site;
} buckets[BUCKETS];

static const char *directory(void)
{
    return shmwin_setting_text(shmwin_settings[SHMWIN_SETTING_RACES_DIR]
                                   ? SHMWIN_SETTING_RACES_DIR
                                   : SHMWIN_SETTING_PROFILE_DIR);
}

void *shmwin_journal_share(const char *name, size_t bytes)
{
    char path[PATH_MAX];
    struct utsname node;
    uname(&node);
    snprintf(path, sizeof path, "%s/%s.%u.%s", directory(), node.nodename, shmwin_host_job_id(),
             name);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600),
        error = fd < 0 ? -errno : shmwin_file_grow(fd, bytes);
    void *memory =
        error ? MAP_FAILED : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        shmwin_say("cannot write %s: %s; this rank is left out, unless TMPDIR is a directory that "
                   "all nodes see",
                   path, strerror(error ? -error : errno));
    else
        madvise(memory, bytes, MADV_DONTDUMP);
    if (fd >= 0)
        close(fd);
    return memory == MAP_FAILED ? NULL : memory;
}

// A later MPI Session may load the plug-in again, and then goes on in the same file.
void shmwin_journal_start(void)
{
    char name[SHMWIN_NAME_BYTES];
    struct timespec now;
    snprintf(name, sizeof name, "%d" SHMWIN_JOURNAL_SUFFIX, shmwin_host_own_job_rank());
    if (!*directory() || shmwin_journal ||
        !(shmwin_journal = shmwin_journal_share(name, sizeof *shmwin_journal)))
        return;
    shmwin_journal->has_ended = false;
    if (shmwin_journal->mark[0])
        return;
    clock_gettime(CLOCK_REALTIME, &now);
    shmwin_journal->wall_start_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    shmwin_journal->start_ns = shmwin_journal->last_ns = shmwin_now_ns();
    shmwin_journal->rank = shmwin_host_own_job_rank();
    shmwin_journal->job = shmwin_host_job_id();
    shmwin_journal->sites = 1;
    memcpy(shmwin_journal->mark, SHMWIN_JOURNAL_MARK, sizeof SHMWIN_JOURNAL_MARK);
}

void shmwin_journal_stop(void)
{
    if (!shmwin_journal)
        return;
    shmwin_journal->last_ns = shmwin_now_ns();
    shmwin_journal->has_ended = true;
}

// SHMWIN_MOST_FILES if there is no room. The caller has the mutex.
static uint32_t enter_file(const char *path)
{
    struct shmwin_journal *journal = shmwin_journal;
    uint32_t file = 0;
    while (file < journal->files &&
           strncmp(journal->file[file], path, sizeof *journal->file - 1) != 0)
        file++;
    if (file == journal->files && file < SHMWIN_MOST_FILES)
        snprintf(journal->file[journal->files++], sizeof *journal->file, "%.1023s", path);
    return file;
}

static struct bucket *bucket_of(uint64_t key)
{
    size_t at = key * UINT64_C(0x9e3779b97f4a7c15) >> 40;
    while (buckets[at % BUCKETS].key && buckets[at % BUCKETS].key != key)
        at++;
    return &buckets[at % BUCKETS];
}

// The caller has the mutex.
static uint32_t enter_site(uint64_t key, struct shmwin_site site)
{
    struct bucket *bucket = bucket_of(key);
    if (!bucket->key && site.file < SHMWIN_MOST_FILES &&
        shmwin_journal->sites < SHMWIN_MOST_SITES) {
        shmwin_journal->site[shmwin_journal->sites] = site;
        bucket->site = shmwin_journal->sites++;
        bucket->key = key;
    }
    return bucket->site;
}

uint32_t shmwin_site_at(uintptr_t address)
{
    struct bucket *bucket = bucket_of(address);
    struct link_map *object;
    char path[PATH_MAX];
    Dl_info info;
    if (address && bucket->key == address)
        return bucket->site;
    if (shmwin_journal->sites == SHMWIN_MOST_SITES ||
        !dladdr1((void *)address, &info, (void **)&object, RTLD_DL_LINKMAP) ||
        !realpath(*object->l_name ? object->l_name : "/proc/self/exe", path))
        return 0;
    pthread_mutex_lock(&mutex);
    uint32_t site = enter_site(
        address, (struct shmwin_site){enter_file(path), false, address - 1 - object->l_addr});
    pthread_mutex_unlock(&mutex);
    return site;
}

uint32_t shmwin_site_in_script(const char *file, int line)
{
    pthread_mutex_lock(&mutex);
    struct shmwin_site place = {enter_file(file), true, (uint32_t)line};
    uint32_t site = enter_site(SCRIPT_KEY | (uint64_t)place.file << 32 | place.offset, place);
    pthread_mutex_unlock(&mutex);
    return site;
}
