osc_sources = files('component.c')
# Each folder may include those before it, and `./dev lint` holds them to that.
foreach part : ['host', 'config', 'datatype', 'window', 'mpool', 'route', 'sync', 'rma',
                'preload', 'bypass', 'journal', 'profile', 'check', 'layers', 'setup', 'network']
  subdir(part)
endforeach

version_args = []
foreach i, part : {'0': 'MAJOR', '1': 'MINOR', '2': 'RELEASE'}
  version_args += '-DSHMWIN_VERSION_@0@=@1@'.format(part, meson.project_version().split('.')[i.to_int()])
endforeach

osc_plugin = shared_module('mca_osc_shmwin', osc_sources,
  name_prefix: '',
  c_args: strict_args + tuning_args + version_args,
  dependencies: [shmem_dep, ompi_internal_dep, dependency('dl')],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: component_dir,
)
plugin_path = meson.current_build_dir() + ':' + meson.current_build_dir() / 'mpool'

subdir('command')
