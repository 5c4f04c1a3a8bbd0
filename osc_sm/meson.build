osc_sources = files('host/fit.c')
subdir('host')
foreach part : ['datatype', 'mpool', 'report']
  if fs.exists(part / 'meson.build')
    subdir(part)
  endif
endforeach

osc_plugin = shared_module('mca_osc_shmwin', osc_sources,
  name_prefix: '',
  c_args: strict_args + tuning_args,
  dependencies: [shmem_dep, ompi_internal_dep],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: component_dir,
)
plugin_path = meson.current_build_dir() + ':' + meson.current_build_dir() / 'mpool'

if fs.exists('command/meson.build')
  subdir('command')
endif
