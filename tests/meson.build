subdir('core')
subdir('numa')
if with_mpi
  foreach part : ['mpi', 'pool', 'faults', 'models', 'bench', 'outside', 'install']
    if fs.exists(part / 'meson.build')
      subdir(part)
    endif
  endforeach
endif
