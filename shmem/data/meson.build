shmem_sources += files('copy.c', 'cursor.c', 'element.c', 'kernels.c',
                       'kernels_portable.c', 'plan.c', 'reduce.c', 'transfer.c')
if host_machine.cpu_family() == 'x86_64'
  shmem_sources += files('kernels_avx2.c', 'kernels_avx512.c')
elif host_machine.cpu_family() == 'aarch64'
  shmem_sources += files('kernels_neon.c')
endif
