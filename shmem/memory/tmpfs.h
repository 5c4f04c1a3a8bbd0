// A tmpfs of this process's own, whose files get huge pages where a mapping asks for them with
// MADV_HUGEPAGE. Linux gives those to a memfd only if the administrator has set `shmem_enabled`.
//
// A short-lived child mounts it in a user and a mount namespace, which need no privileges and end
// with the child. The file system is then attached nowhere, and lives as long as a descriptor or a
// mapping refers to it. All functions are thread-safe.
#pragma once

// Returns a descriptor of its root, which the caller must not close, or a negative errno. The first
// call mounts it, which takes about a millisecond. That could be fatal under valgrind or a seccomp
// filter, so the caller rules those out.
int shmwin_tmpfs_root(void);

// Closes the root. Files that are open or mapped stay.
void shmwin_tmpfs_close(void);
