"""Installs the bundle, because Spack's Open MPI lacks the headers that a build needs."""

import os
import platform

from spack.package import Package, Prefix, Spec, depends_on, install_tree, version


class Shmwin(Package):
    """Fast one-sided communication within a node for Open MPI."""

    # "spack install --no-checksum shmwin" takes the bundle from the current directory.
    url = f"file://{os.getcwd()}/shmwin-0.2.0-linux-{platform.machine()}.tar.gz"
    manual_download = True

    version("0.2.0")
    depends_on("openmpi@4.1:6.0", type="run")

    def install(self, spec: Spec, prefix: Prefix) -> None:
        install_tree(".", prefix)
