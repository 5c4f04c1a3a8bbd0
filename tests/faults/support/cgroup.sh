# shellcheck shell=bash
# A memory cgroup for a test. It lies below the caller's own, so the limits on that still hold.

# Sets $cgroup. usage: cgroup_create LIMIT_BYTES
cgroup_create() {
    local parent limit=memory.limit_in_bytes
    parent=$(sed -n 's|^[0-9]*:memory:|/sys/fs/cgroup/memory|p' /proc/self/cgroup)
    if [[ ! $parent ]]; then
        parent=$(sed -n 's|^0::|/sys/fs/cgroup|p' /proc/self/cgroup)
        limit=memory.max
    fi
    cgroup=$parent/shmwin-test-$$
    mkdir "$cgroup" || skip "cannot make a cgroup"
    trap 'eventually cgroup_remove' EXIT
    [[ -e $cgroup/$limit ]] || skip "the memory controller is not delegated to this cgroup"
    echo "$1" >"$cgroup/$limit"
}

cgroup_run() (
    echo "$BASHPID" >"$cgroup/cgroup.procs"
    exec "$@"
)

# Kills what cgroup_run started, and succeeds once all of it is gone.
cgroup_kill() {
    local members
    mapfile -t members <"$cgroup/cgroup.procs"
    ((${#members[@]} == 0)) && return 0
    kill -KILL "${members[@]}" 2>/dev/null
    return 1
}

cgroup_remove() {
    cgroup_kill && rmdir "$cgroup"
}

cgroup_shared_mib() {
    awk '$1 == "shmem" { print int($2 / 1048576) }' "$cgroup/memory.stat"
}
