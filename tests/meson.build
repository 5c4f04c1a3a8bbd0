subdir('core')
subdir('numa')
if with_mpi
  foreach part : ['mpi', 'pool', 'faults', 'harm', 'models', 'bench', 'outside', 'install']
    subdir(part)
  endforeach
endif
