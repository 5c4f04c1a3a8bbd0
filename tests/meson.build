subdir('core')
subdir('numa')
if with_mpi
  foreach part : ['mpi', 'pool', 'faults', 'models', 'bench', 'outside', 'install']
    subdir(part)
  endforeach
endif
