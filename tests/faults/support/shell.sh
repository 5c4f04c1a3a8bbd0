# shellcheck shell=bash
# Shared by the tests that need a world of their own.
set -euo pipefail
PATH+=:/usr/sbin:/sbin

# shellcheck disable=SC2034
launch=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../../mpi/launch

skip() {
    echo "SKIP: $*"
    exit 77
}

fail() {
    echo "FAIL: $*" >&2
    exit 1
}

# Starts the script again in new namespaces, with a mount namespace always among them. There,
# $scratch is an empty tmpfs. usage: isolate "UNSHARE_OPTIONS" "$@"
isolate() {
    local options status=0
    if [[ ${SHMWIN_SCRATCH-} ]]; then
        scratch=$SHMWIN_SCRATCH
        mount -t tmpfs tmpfs "$scratch"
        return
    fi
    read -ra options <<<"--mount $1"
    shift
    ((EUID == 0)) || options+=(--map-root-user)
    unshare "${options[@]}" mount -t tmpfs tmpfs /dev/shm || skip "namespaces are not allowed here"
    scratch=$(mktemp -d)
    SHMWIN_SCRATCH=$scratch unshare "${options[@]}" "$0" "$@" || status=$?
    rmdir "$scratch"
    exit "$status"
}

# Retries a command for ten seconds.
eventually() {
    local deadline=$((SECONDS + 10))
    until "$@"; do
        ((SECONDS < deadline)) || return 1
        sleep 0.02
    done
}
