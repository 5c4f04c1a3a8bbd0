#include "osc_sm/tools/journal/journal.h"

#include "osc_sm/runtime/config/message.h"
#include "osc_sm/runtime/config/settings.h"
#include "osc_sm/runtime/host/job.h"
#include "shmem/memory/file.h"
#include "shmem/sync/wait.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

struct shmwin_journal *shmwin_journal;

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
