#include "shmem/memory/huge.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "shmem/memory/machine.h"
#include "shmem/memory/text.h"
#include "shmem/memory/tmpfs.h"

#define SETTINGS "/sys/kernel/mm/transparent_hugepage/"
#define ADVISE_SHMEM "echo advise >" SETTINGS "shmem_enabled"

// Huge pages split a window's mapping into several, and a process may have only so many.
enum { MOST_WINDOWS = 1024 };

static const struct shmwin_page_words words[SHMWIN_PAGE_REASONS] = {
    [SHMWIN_PAGES_TOO_SMALL] = {"the window is too small for huge pages", NULL},
    [SHMWIN_PAGES_HUGE_BY_TOUCH] = {"each huge page is taken by its first touch", NULL},
    [SHMWIN_PAGES_HUGE_AT_ONCE] = {"huge pages were committed at creation, on request", NULL},
    [SHMWIN_PAGES_OVER_BOUND] = {"the job's huge pages have reached their share of the memory",
                                 "set shmwin_huge_pages=true if the window is used whole"},
    [SHMWIN_PAGES_UNWANTED] = {"shmwin_huge_pages is false", "set shmwin_huge_pages=auto"},
    [SHMWIN_PAGES_NOT_BUILT_IN] = {"this Linux has no transparent huge pages",
                                   "boot one that was built with CONFIG_TRANSPARENT_HUGEPAGE"},
    [SHMWIN_PAGES_OFF_FOR_MACHINE] = {"transparent huge pages are off on this node",
                                      "echo madvise >" SETTINGS "enabled"},
    [SHMWIN_PAGES_OFF_FOR_PROCESS] = {"transparent huge pages are off for this process",
                                      "start it from a process without PR_SET_THP_DISABLE"},
    [SHMWIN_PAGES_DENIED] = {"shmem_enabled denies huge pages to shared memory", ADVISE_SHMEM},
    [SHMWIN_PAGES_NO_NAMESPACES_LEFT] = {"no user or mount namespace may be made",
                                         "raise the sysctls user.max_user_namespaces and "
                                         "user.max_mnt_namespaces, or " ADVISE_SHMEM},
    [SHMWIN_PAGES_NAMESPACES_FOR_ROOT] = {"only root may make a user namespace",
                                          "sysctl kernel.unprivileged_userns_clone=1, "
                                          "or " ADVISE_SHMEM},
    [SHMWIN_PAGES_APPARMOR] = {"AppArmor restricts user namespaces",
                               "sysctl kernel.apparmor_restrict_unprivileged_userns=0, "
                               "or " ADVISE_SHMEM},
    [SHMWIN_PAGES_SECCOMP] = {"a seccomp filter could end a process that makes a user namespace",
                              "run without the filter, or " ADVISE_SHMEM},
    [SHMWIN_PAGES_VALGRIND] = {"valgrind cannot follow a child into a user namespace",
                               ADVISE_SHMEM},
    [SHMWIN_PAGES_MOUNT_FAILED] = {"a tmpfs cannot be mounted in a user namespace, as in a chroot",
                                   ADVISE_SHMEM},
};

static pthread_once_t site_is_read = PTHREAD_ONCE_INIT;
static struct {
    enum shmwin_page_reason private_offer;
    bool denies_shared, advises_shared, gives_shared_unasked;
} site;

// A refusal is remembered, so that later windows do not ask again. These atomics order nothing.
static _Atomic enum shmwin_page_reason tmpfs_offer = SHMWIN_PAGES_TOO_SMALL;
static _Atomic size_t drawn_bytes, drawing_windows;

struct shmwin_page_words shmwin_explain_pages(enum shmwin_page_reason reason)
{
    return words[reason];
}

static void read_site(void)
{
    char all[128], shared[128];
    shmwin_read_text(SETTINGS "enabled", all, sizeof all);
    shmwin_read_text(SETTINGS "shmem_enabled", shared, sizeof shared);
    site.private_offer = !all[0]                  ? SHMWIN_PAGES_NOT_BUILT_IN
                         : strstr(all, "[never]") ? SHMWIN_PAGES_OFF_FOR_MACHINE
                                                  : SHMWIN_PAGES_HUGE_BY_TOUCH;
    site.denies_shared = strstr(shared, "[deny]");
    site.gives_shared_unasked =
        strstr(shared, "[always]") || strstr(shared, "[within_size]") || strstr(shared, "[force]");
    site.advises_shared = site.gives_shared_unasked || strstr(shared, "[advise]");
}

bool shmwin_huge_is_unasked(void)
{
    pthread_once(&site_is_read, read_site);
    return site.gives_shared_unasked;
}

enum shmwin_page_reason shmwin_huge_private_offer(void)
{
    pthread_once(&site_is_read, read_site);
    return prctl(PR_GET_THP_DISABLE, 0L, 0L, 0L, 0L) == 1 ? SHMWIN_PAGES_OFF_FOR_PROCESS
                                                          : site.private_offer;
}

// Debian and Ubuntu have these two switches, which do not hold for root.
static enum shmwin_page_reason ask_distribution(void)
{
    if (geteuid() == 0)
        return SHMWIN_PAGES_HUGE_BY_TOUCH;
    if (!shmwin_read_number("/proc/sys/kernel/unprivileged_userns_clone", 1))
        return SHMWIN_PAGES_NAMESPACES_FOR_ROOT;
    return shmwin_read_number("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", 0)
               ? SHMWIN_PAGES_APPARMOR
               : SHMWIN_PAGES_HUGE_BY_TOUCH;
}

static enum shmwin_page_reason find_tmpfs(int *root)
{
    if (tmpfs_offer == SHMWIN_PAGES_TOO_SMALL)
        tmpfs_offer = shmwin_is_under_valgrind() ? SHMWIN_PAGES_VALGRIND : ask_distribution();
    if (tmpfs_offer != SHMWIN_PAGES_HUGE_BY_TOUCH)
        return tmpfs_offer;
    // There is no way to know whether a seccomp filter would refuse the call or kill the process.
    if (prctl(PR_GET_SECCOMP, 0L, 0L, 0L, 0L) > 0)
        return SHMWIN_PAGES_SECCOMP;
    *root = shmwin_tmpfs_root();
    if (*root >= 0)
        return SHMWIN_PAGES_HUGE_BY_TOUCH;
    enum shmwin_page_reason refusal =
        *root == -ENOSPC ? SHMWIN_PAGES_NO_NAMESPACES_LEFT : SHMWIN_PAGES_MOUNT_FAILED;
    bool may_pass = *root == -EMFILE || *root == -ENFILE || *root == -ENOMEM || *root == -EAGAIN;
    if (!may_pass)
        tmpfs_offer = refusal;
    return refusal;
}

int shmwin_huge_file_create(struct shmwin_handle *handle, enum shmwin_page_reason *offer)
{
    int root = -1;
    *offer = shmwin_huge_private_offer();
    if (*offer == SHMWIN_PAGES_HUGE_BY_TOUCH && !site.advises_shared)
        *offer = site.denies_shared ? SHMWIN_PAGES_DENIED : find_tmpfs(&root);
    if (root >= 0) {
        int fd = shmwin_file_create_in(root, 0, handle);
        if (fd >= 0)
            return fd;
        *offer = SHMWIN_PAGES_MOUNT_FAILED;
    }
    return shmwin_file_create(0, handle);
}

size_t shmwin_huge_allowance(const struct shmwin_budget *budget, enum shmwin_huge_pages wish,
                             size_t processes)
{
    size_t tenths = wish == SHMWIN_HUGE_PAGES_TRUE ? 9 : 5;
    size_t whole = drawing_windows < MOST_WINDOWS ? budget->available / 10 * tenths / processes : 0;
    return whole - shmwin_min(whole, drawn_bytes);
}

void shmwin_huge_draw(size_t bytes)
{
    drawn_bytes += bytes;
    drawing_windows++;
}

void shmwin_huge_repay(size_t bytes)
{
    if (!bytes)
        return;
    drawn_bytes -= bytes;
    drawing_windows--;
}
