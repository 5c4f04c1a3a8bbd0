# Repackages the bundle, because conda-forge's Open MPI lacks the headers that a build needs.
# usage: SHMWIN_BUNDLE=/PATH/OF/THE/TARBALL rattler-build build --recipe recipe.yaml
package:
  name: shmwin
  version: 0.2.0

source:
  path: ${{ env.get("SHMWIN_BUNDLE") }}

build:
  script: cp -a bin lib libexec share "$PREFIX"
  dynamic_linking:
    binary_relocation: false

requirements:
  run:
    - __glibc >=2.28
    - openmpi >=4.1,<6.1

about:
  summary: Fast one-sided communication within a node for Open MPI
  license: BSD-3-Clause AND LGPL-2.1-only AND LGPL-3.0-only AND MIT AND Zlib AND bzip2-1.0.6 AND 0BSD
