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
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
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

static void path_of(const char *name, char path[PATH_MAX])
{
    struct utsname node;
    uname(&node);
    snprintf(path, PATH_MAX, "%s/%s.%u.%s", directory(), node.nodename, shmwin_host_job_id(), name);
}

static void *give_up(const char *path, int error)
{
    shmwin_say("rank %d is left out: cannot write %s: %s; TMPDIR must have %zu MiB free for each "
               "rank, and be seen by all nodes",
               shmwin_host_own_job_rank(), path, strerror(error),
               (sizeof *shmwin_journal >> 20) + 1);
    return NULL;
}

// Linux lets processes attach a segment that is marked for removal, and frees it with the last.
static void *attach(int id)
{
    void *memory = shmat(id, NULL, 0);
    return (intptr_t)memory == -1 ? NULL : memory;
}

static void *attach_linked(const char *path, size_t bytes)
{
    char text[SHMWIN_NAME_BYTES] = "";
    struct shmid_ds segment;
    if (readlink(path, text, sizeof text - 1) < 0)
        return NULL;
    int id = (int)strtol(text, NULL, 10);
    errno = EINVAL; // if the id means another segment, as in another IPC namespace
    return shmctl(id, IPC_STAT, &segment) == 0 && segment.shm_segsz == bytes ? attach(id) : NULL;
}

// These are System V segments, because they are too large to allocate in full, and a store into a
// hole of a file raises SIGBUS if the file system is full. The first rank publishes its segment's
// id as the target of a symbolic link.
void *shmwin_journal_share(const char *name, size_t bytes)
{
    char path[PATH_MAX], text[SHMWIN_NAME_BYTES];
    path_of(name, path);
    int id = shmget(IPC_PRIVATE, bytes, IPC_CREAT | SHM_NORESERVE | 0600);
    void *memory = id < 0 ? NULL : attach(id);
    int error = errno;
    shmctl(id, IPC_RMID, NULL);
    snprintf(text, sizeof text, "%d", id);
    if (memory && symlink(text, path) != 0) {
        error = errno;
        shmdt(memory);
        memory = error == EEXIST ? attach_linked(path, bytes) : NULL;
        error = error == EEXIST ? errno : error;
    }
    if (memory)
        madvise(memory, bytes, MADV_DONTDUMP);
    else
        shmwin_say("rank %d cannot share %zu bytes of System V memory by %s: %s",
                   shmwin_host_own_job_rank(), bytes, path, strerror(error));
    return memory;
}

// The file gets all its blocks now, so that no later store can find the file system full.
static struct shmwin_journal *map_journal(void)
{
    char name[SHMWIN_NAME_BYTES], path[PATH_MAX];
    size_t bytes = sizeof *shmwin_journal;
    snprintf(name, sizeof name, "%d" SHMWIN_JOURNAL_SUFFIX, shmwin_host_own_job_rank());
    path_of(name, path);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return give_up(path, errno);
    int error = -shmwin_file_grow(fd, bytes);
    error = error ? error : posix_fallocate(fd, 0, (off_t)bytes);
    void *memory =
        error ? MAP_FAILED : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED) {
        give_up(path, error ? error : errno);
        if (ftruncate(fd, 0) !=
            0) // the program may need the room; the empty file tells the command
            unlink(path);
    } else {
        madvise(memory, bytes, MADV_DONTDUMP);
    }
    close(fd);
    return memory == MAP_FAILED ? NULL : memory;
}

// A later MPI Session goes on in the same journal.
void shmwin_journal_start(void)
{
    struct timespec now;
    if (!*directory() || (!shmwin_journal && !(shmwin_journal = map_journal())))
        return;
    shmwin_journal->has_ended = false;
    if (shmwin_journal->mark[0])
        return;
    clock_gettime(CLOCK_REALTIME, &now);
    shmwin_journal->wall_start_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    shmwin_journal->start_ns = shmwin_journal->last_ns = shmwin_now_ns();
    shmwin_journal->rank = shmwin_host_own_job_rank();
    shmwin_journal->ranks = shmwin_host_job_size();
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
