osc_sources += files('export.c', 'foreign.c')

# The pool's memory and its fork handlers outlive MPI_Finalize, so the plug-in stays loaded.
mpool_plugin = shared_module('mca_mpool_shmwin',
  'demand.c', 'free.c', 'imports.c', 'pool.c', '../host/fit.c', '../host/mpool_component.c',
  name_prefix: '',
  c_args: strict_args,
  link_args: '-Wl,-z,nodelete',
  dependencies: [shmem_dep, ompi_internal_dep, dependency('dl')],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: component_dir,
)
