shmem_sources += files(
  'budget.c',
  'collapse.c',
  'fd_passing.c',
  'failure.c',
  'file.c',
  'layout.c',
  'machine.c',
  'placement.c',
  'policy.c',
  'segment.c',
  'text.c',
)
