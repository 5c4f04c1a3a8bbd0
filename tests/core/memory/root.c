#include "tests/core/memory/root.h"

#include <ftw.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char root[PATH_MAX];

int root_make(void **state)
{
    (void)state;
    snprintf(root, sizeof root, "%s/shmwin-root-XXXXXX", P_tmpdir);
    return !mkdtemp(root);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

int root_remove(void **state)
{
    (void)state;
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void root_put(const char *text, const char *name, ...)
{
    char path[2 * PATH_MAX];
    int length = snprintf(path, sizeof path, "%s/", root);
    va_list values;
    va_start(values, name);
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): clang 14 misses the va_start
    vsnprintf(path + length, PATH_MAX, name, values);
    va_end(values);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, S_IRWXU);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

struct question {
    void (*ask)(void *result);
    bool is_answered;
    max_align_t result[];
};

static void ask_inside(int rank, int size, void *context)
{
    (void)rank, (void)size;
    struct question *question = context;
    question->is_answered = chroot(root) == 0 || (unshare(CLONE_NEWUSER) == 0 && chroot(root) == 0);
    if (question->is_answered)
        question->ask(question->result);
    _exit(0); // LeakSanitizer would miss the real /proc
}

void root_ask(void (*ask)(void *result), void *result, size_t bytes)
{
    struct question *question = shared_alloc(sizeof *question + bytes);
    question->ask = ask;
    team_run(1, ask_inside, question);
    bool is_answered = question->is_answered;
    memcpy(result, question->result, bytes);
    shared_free(question, sizeof *question + bytes);
    if (!is_answered)
        skip_because("neither chroot nor a user namespace is allowed");
}
