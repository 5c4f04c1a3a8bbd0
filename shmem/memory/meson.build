shmem_sources += files(
  'budget.c',
  'collapse.c',
  'courier.c',
  'failure.c',
  'file.c',
  'layout.c',
  'machine.c',
  'placement.c',
  'policy.c',
  'segment.c',
  'text.c',
)
