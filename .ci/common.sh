# What ./dev and the scripts that it calls share. They run from the top of the tree.
# shellcheck shell=bash

# shellcheck disable=SC2034 # for the scripts that read this file
build=$(realpath -m -- "${SHMWIN_BUILD:-build}")

cache=${XDG_CACHE_HOME:-$HOME/.cache}/shmwin

# Prints the directory of an environment of conda-forge's packages. It is made on first use, and again
# when the list changes.
# conda_environment NAME PACKAGE...
conda_environment() {
    local prefix=$cache/$1
    shift
    if [[ $(cat "$prefix/.packages" 2>/dev/null) != "$*" ]]; then
        type -P micromamba >/dev/null || {
            echo "Put micromamba on PATH, which fetches these from conda-forge: $*" >&2
            return 1
        }
        rm -rf "$prefix"
        micromamba create --quiet --yes --prefix "$prefix" --override-channels \
            --channel conda-forge "$@" >&2 || return
        echo "$*" >"$prefix/.packages"
    fi
    echo "$prefix"
}

# configure DIRECTORY [MESON OPTION...]
configure() {
    local directory=$1
    shift
    [[ ! -f $directory/build.ninja ]] || return 0
    meson setup ${CI:+--werror} -Dtests=auto "$@" "$directory"
}

# compile DIRECTORY [MESON OPTION...]
compile() {
    configure "$@"
    meson compile -C "$1"
}

# run_tests DIRECTORY [OPTION OF MESON TEST...]
run_tests() {
    local directory=$1
    shift
    configure "$directory"
    # Tests are left out if their tools are missing, and those may have been installed since.
    meson setup --reconfigure ${CI:+-Dtests=enabled} "$directory" | sed -n '/ERROR/,$p'
    meson compile -C "$directory"
    # Meson counts a run of nothing as a success.
    if [[ $(meson test -C "$directory" --no-rebuild --list "$@" 2>&1) == *"tests defined."* ]]; then
        echo "There are no such tests; \"./dev test --list\" names them." >&2
        return 1
    fi
    meson test -C "$directory" --no-rebuild --print-errorlogs "$@"
}

# Fails unless Open MPI chose shmwin by itself and the answer is right.
# run_stencil DIRECTORY RANKS COMMAND...
run_stencil() {
    local directory=$1 ranks=$2
    shift 2
    tests/install/expect-served "$directory/osc_sm/tools/command/shmwin" run \
        --allow-run-as-root --oversubscribe -n "$ranks" "$@"
}

# Runs the functions PREFIX_NAME in turn, all of them even if one fails.
# run_each PREFIX NAME...
run_each() {
    local prefix=$1 name failed=()
    shift
    for name; do
        if ! declare -F "${prefix}_$name" >/dev/null; then
            echo "$prefix: there is no \"$name\"; see ./dev --help" >&2
            return 2
        fi
    done
    for name; do
        echo "$prefix: $name"
        # In the background, because bash ignores -e inside a command whose status is tested.
        "${prefix}_$name" &
        wait $! || failed+=("$name")
    done
    ((${#failed[@]} == 0)) || echo "$prefix: failed: ${failed[*]}" >&2
    ((${#failed[@]} == 0))
}
