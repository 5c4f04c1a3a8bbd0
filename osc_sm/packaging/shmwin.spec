# Repackages the bundle, which fits any Open MPI. RHEL's own lacks the headers that a build needs.
# usage: rpmbuild -bb --define "_sourcedir DIRECTORY_OF_THE_BUNDLE" shmwin.spec
Name: shmwin
Version: 0.2.0
Release: 1
Summary: Fast one-sided communication within a node for Open MPI
License: BSD-3-Clause AND LGPL-2.1-only AND LGPL-3.0-only AND MIT AND Zlib AND bzip2-1.0.6 AND 0BSD
Source0: shmwin-%{version}-linux-%{_target_cpu}.tar.gz
AutoReqProv: no
Requires: glibc >= 2.28, libstdc++

%global debug_package %{nil}
%global __os_install_post %{nil}
%global _build_id_links none

%description
An Open MPI plug-in that serves MPI windows whose ranks share a node.
"shmwin run" starts a job with it, on the Open MPI that is on PATH.

%install
mkdir -p %{buildroot}/usr
tar -xf %{SOURCE0} -C %{buildroot}/usr --strip-components 1

%files
/usr/bin/shmwin
/usr/lib/shmwin
/usr/libexec/shmwin
%doc /usr/share/doc/shmwin
%doc /usr/share/man/man1/shmwin.1
