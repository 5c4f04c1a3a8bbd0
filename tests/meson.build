# One source serves old and new releases of MPI and cmocka, and the new deprecate what the old need.
strict_args += '-Wno-deprecated-declarations'

subdir('core')
subdir('numa')
if with_mpi
  foreach part : ['mpi', 'collectives', 'faults', 'pool', 'harm', 'nodes', 'profile', 'races', 'models', 'bench', 'outside', 'install']
    subdir(part)
  endforeach
endif
