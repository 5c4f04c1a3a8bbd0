foreach name : ['witness', 'windowed']
  shared_module(name, name + '.c', name_prefix: '', c_args: strict_args, dependencies: mpi_dep)
endforeach
