mpi_support_dep = declare_dependency(
  link_with: static_library(
    'mpi_support',
    files(
      'access.c',
      'buffer.c',
      'capture.c',
      'check.c',
      'epoch.c',
      'hints.c',
      'kind.c',
      'suite.c',
      'variable.c',
      'window.c',
    ),
    c_args: strict_args,
    include_directories: '../../..',
    dependencies: mpi_dep,
  ),
  include_directories: '../../..',
  dependencies: [mpi_dep, dependency('threads')],
)
