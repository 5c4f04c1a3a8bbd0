# What the installation tests share. Each runs in a scratch directory, as a new user would.
# shellcheck shell=bash

tree=$(dirname "$(readlink -f "$0")")/../..
tree=$(readlink -f "$tree")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit

unset SHMWIN_BUILD SHMWIN_MPIRUN "${!OMPI_MCA_@}"
export TMPDIR=$scratch OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1
if [[ $(mpirun --version 2>&1) == *' 6.'* ]]; then # which warns of the older name
    export PRTE_MCA_mapby=:oversubscribe
else
    export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
fi
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader # a quicker start

fail() {
    echo "FAIL: $*" >&2
    exit 1
}

skip() {
    echo "skipped: $*"
    exit 77
}

# Leaves the command's stdout and stderr in $output.
# expect STATUS COMMAND...
expect() {
    local wanted=$1 status=0
    shift
    output=$("$@" 2>&1 </dev/null) || status=$?
    ((status == wanted)) || fail "$* gave status $status, not $wanted:"$'\n'"$output"
}

expect_output() {
    local text
    for text; do
        [[ $output == *"$text"* ]] || fail "no \"$text\" in:"$'\n'"$output"
    done
}

# What is committed, without the changes in the work tree.
clone_into() {
    [[ -e $tree/.git ]] || skip "this is no git repository"
    expect 0 git clone "file://$tree" "$1"
}

build_stencil() {
    expect 0 mpicc "$tree/docs/examples/stencil.c" -o stencil -lm
}

# expect_stencil SERVER LAUNCHER...
expect_stencil() {
    local server=$1
    shift
    expect 0 "$@" -n 2 ./stencil 64 100
    expect_output '(correct)' "window served by $server"
}
