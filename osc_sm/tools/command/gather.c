#include "osc_sm/tools/command/gather.h"

#include "osc_sm/tools/command/launch.h"
#include "osc_sm/tools/command/text.h"
#include "shmem/memory/huge.h"

#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_NAMED_RANKS = 16 };

static pid_t launcher;

// Passes a signal on to the launcher, unless the terminal sent it. Then the launcher has got it
// too, and a second one would cut its clean-up short.
static void forward(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (info->si_code != SI_KERNEL)
        kill(launcher, number);
}

static int run_to_end(char *command[])
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
    int status;
    if ((launcher = fork()) < 0)
        err(EXIT_FAILURE, "cannot start the job");
    if (launcher == 0)
        shmwin_launch(command);
    for (size_t i = 0; i < SHMWIN_COUNT_OF(signals); i++)
        sigaction(signals[i],
                  &(struct sigaction){.sa_sigaction = forward, .sa_flags = SA_SIGINFO | SA_RESTART},
                  NULL);
    if (waitpid(launcher, &status, 0) != launcher)
        err(EXIT_FAILURE, "lost the job");
    for (size_t i = 0; i < SHMWIN_COUNT_OF(signals); i++)
        signal(signals[i], SIG_DFL);
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

#define IS_TEXT(array) (memchr(array, '\0', sizeof(array)) != NULL)

// A program that writes where it should not may have damaged it.
static bool is_sound(const struct shmwin_journal *journal)
{
    bool is = !strncmp(journal->mark, SHMWIN_JOURNAL_MARK, sizeof journal->mark) &&
              journal->rank >= 0 && journal->files <= SHMWIN_MOST_FILES &&
              journal->sites <= SHMWIN_MOST_SITES && journal->windows <= SHMWIN_MOST_WINDOWS &&
              journal->rows <= SHMWIN_MOST_ROWS && journal->peers <= SHMWIN_MOST_PEERS &&
              journal->events <= SHMWIN_MOST_EVENTS && journal->findings <= SHMWIN_MOST_FINDINGS;
    for (uint32_t i = 0; is && i < journal->files; i++)
        is = IS_TEXT(journal->file[i]);
    for (uint32_t i = 0; is && i < journal->windows; i++)
        is = IS_TEXT(journal->window[i].call) && IS_TEXT(journal->window[i].name) &&
             journal->window[i].pages.reason < SHMWIN_PAGE_REASONS;
    for (uint32_t i = 0; is && i < journal->rows; i++)
        is = (journal->row[i].window < journal->windows ||
              journal->row[i].window == SHMWIN_NO_WINDOW) &&
             IS_TEXT(journal->row[i].call);
    for (uint32_t i = 0; is && i < journal->events; i++)
        is = journal->event[i].row < journal->rows;
    return is;
}

static struct shmwin_journal *map_journal(int directory, const char *name)
{
    struct stat file;
    struct shmwin_journal *journal = MAP_FAILED;
    int fd = openat(directory, name, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && fstat(fd, &file) == 0 && (size_t)file.st_size >= sizeof *journal)
        journal = mmap(NULL, sizeof *journal, PROT_READ, MAP_PRIVATE, fd, 0);
    if (fd >= 0)
        close(fd);
    return journal != MAP_FAILED && is_sound(journal) ? journal : NULL;
}

// A spawned job has a higher id than its parent.
static void add(struct shmwin_gathered *gathered, struct shmwin_journal *journal, uint32_t *job)
{
    if (journal->job < *job) {
        for (; gathered->count; gathered->journals[--gathered->count] = NULL)
            gathered->others += gathered->journals[gathered->count - 1] != NULL;
        *job = journal->job;
    }
    if (journal->job != *job || journal->rank >= SHMWIN_MOST_PEERS) {
        gathered->others++;
        return;
    }
    gathered->journals[journal->rank] = journal;
    gathered->count = shmwin_max(gathered->count, (size_t)journal->rank + 1);
    if (journal->ranks > 0)
        gathered->count =
            shmwin_max(gathered->count, shmwin_min((size_t)journal->ranks, SHMWIN_MOST_PEERS));
}

// Where there is no sound journal, the damaged files are all that is known of the job.
static void name_missing_ranks(struct shmwin_gathered *gathered, size_t damaged_files)
{
    const char *list = "";
    for (size_t rank = 0; rank < gathered->count; rank++)
        if (!gathered->journals[rank] && gathered->damaged++ <= MOST_NAMED_RANKS)
            list = gathered->damaged > MOST_NAMED_RANKS
                       ? shmwin_text("%s and more", list)
                       : shmwin_text("%s%s%zu", list, *list ? ", " : "", rank);
    if (gathered->damaged)
        warnx("left out, because the journal is %s: rank%s %s",
              damaged_files >= gathered->damaged ? "truncated or damaged"
              : damaged_files                    ? "missing or damaged"
                                                 : "missing",
              gathered->damaged > 1 ? "s" : "", list);
    if (!gathered->count)
        gathered->damaged = damaged_files;
}

void shmwin_gather(const char *variable, char *command[], struct shmwin_gathered *gathered)
{
    char pattern[PATH_MAX], path[PATH_MAX];
    const char *parent = getenv("TMPDIR");
    snprintf(pattern, sizeof pattern, "%s/shmwin.XXXXXX", parent && *parent ? parent : "/tmp");
    if (!mkdtemp(pattern) || !realpath(pattern, path) || setenv(variable, path, 1) != 0)
        err(EXIT_FAILURE, "cannot make %s; set TMPDIR", pattern);
    gathered->status = run_to_end(command);
    DIR *directory = opendir(path);
    uint32_t job = UINT32_MAX;
    size_t damaged_files = 0;
    for (struct dirent *entry; directory && (entry = readdir(directory));) {
        if (fnmatch("*" SHMWIN_JOURNAL_SUFFIX, entry->d_name, 0) == 0) {
            struct shmwin_journal *journal = map_journal(dirfd(directory), entry->d_name);
            if (journal)
                add(gathered, journal, &job);
            damaged_files += !journal;
        }
        unlinkat(dirfd(directory), entry->d_name, 0);
    }
    if (directory)
        closedir(directory);
    rmdir(path);
    name_missing_ranks(gathered, damaged_files);
}

int shmwin_complain_of_nothing(const char *what, const struct shmwin_gathered *gathered)
{
    warnx(
        "%s: %s", what,
        gathered->damaged ? "every rank's journal is truncated or damaged; is TMPDIR full?"
        : gathered->status
            ? "the job failed before MPI_Init; note that shmwin's own options come before mpirun's"
            : "no rank started MPI with shmwin loaded; see \"shmwin info\"");
    return gathered->status ? gathered->status : EXIT_FAILURE;
}
