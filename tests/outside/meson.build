shared_module('witness', 'witness.c', name_prefix: '', c_args: strict_args, dependencies: mpi_dep)
