osc_sources += files('export.c', 'foreign.c')

# The pool's memory and its fork handlers outlive MPI_Finalize, so the plug-in stays loaded.
mpool_plugin = shared_module('mca_mpool_shmwin',
  'component.c', 'demand.c', 'free.c', 'imports.c', '../host/fit.c',
  name_prefix: '',
  c_args: strict_args,
  link_args: '-Wl,-z,nodelete',
  dependencies: [shmem_dep, ompi_internal_dep, dependency('dl')],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: component_dir,
)
