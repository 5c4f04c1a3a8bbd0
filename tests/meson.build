subdir('core')
if with_mpi
  foreach part : ['mpi', 'pool', 'faults', 'models', 'bench', 'install']
    if fs.exists(part / 'meson.build')
      subdir(part)
    endif
  endforeach
endif
