core_support_dep = declare_dependency(
  link_with: static_library(
    'core_support',
    'team.c',
    'verdict.c',
    c_args: strict_args,
    dependencies: [shmem_dep, cmocka_dep],
    build_by_default: false,
  ),
  dependencies: [shmem_dep, cmocka_dep],
)
