// Whether this machine has huge pages to give. These ask Linux directly, so that no fault in shmem/
// can pass for a lack of them.
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static inline bool setting_is(const char *name, const char *word)
{
    char path[128], text[128] = "";
    snprintf(path, sizeof path, "/sys/kernel/mm/transparent_hugepage/%s", name);
    FILE *file = fopen(path, "r");
    bool is = file && fgets(text, sizeof text, file) && strstr(text, word);
    if (file)
        fclose(file);
    return is;
}

// As distributions set it: huge pages exist, and a memfd gets none by itself.
static inline bool has_usual_huge_pages(void)
{
    // An emulator accepts any advice, even none that exists.
    return (setting_is("enabled", "[always]") || setting_is("enabled", "[madvise]")) &&
           setting_is("shmem_enabled", "[never]") &&
           prctl(PR_GET_THP_DISABLE, 0L, 0L, 0L, 0L) == 0 && madvise(NULL, 0, -1) != 0;
}

// Also, this process may mount a tmpfs for them.
static inline bool has_huge_pages_by_touch(void)
{
    int status = -1;
    if (!has_usual_huge_pages() || prctl(PR_GET_SECCOMP, 0L, 0L, 0L, 0L) != 0)
        return false;
    pid_t child = fork();
    if (child == 0) {
        execlp("unshare", "unshare", "-Urm", "mount", "-t", "tmpfs", "none", "/proc", NULL);
        _exit(1);
    }
    return waitpid(child, &status, 0) == child && status == 0;
}
