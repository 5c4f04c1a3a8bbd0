# Compiling for glibc 2.28, which RHEL 8 has, on a newer Debian. Compiler, C library and the other
# libraries come from conda-forge; only Open MPI and PMIx are this machine's.
# shellcheck shell=bash

# Sets the variables that Meson reads. For the caller, $sysroot and $libraries are directories, and
# $compiler is the path of the compilers without "gcc" or "gfortran".
# use_toolchain GCC_MAJOR_VERSION
use_toolchain() {
    local prefix machine
    machine=$(uname -m)
    local platform=linux-${machine/x86_64/64} target=$machine-conda-linux-gnu
    prefix=$(conda_environment "gcc-$1" {gcc,gfortran}"_impl_$platform=$1" "sysroot_$platform=2.28") || return
    # Open MPI's headers include those of hwloc and libevent, and libdw.pc names zlib and xz.
    libraries=$(conda_environment libraries libnuma libunwind jansson elfutils libhwloc libevent zlib xz) || return
    # shellcheck disable=SC2034 # for the scripts that read this file
    sysroot=$prefix/$target/sysroot
    compiler=$prefix/bin/$target-
    CC="$(type -P ccache || true) ${compiler}gcc"
    CFLAGS="-isystem$libraries/include $(pkg-config --cflags pmix | sed 's/-I/-isystem/g')"
    # This machine's libmpi.so needs a newer glibc, but only its name goes into what we link.
    LDFLAGS="-L$libraries/lib -Wl,--allow-shlib-undefined"
    export CC CFLAGS LDFLAGS PKG_CONFIG_LIBDIR=$libraries/lib/pkgconfig
}
