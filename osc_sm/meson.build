osc_sources = files('component.c')
# Each folder may include those before it, and `./dev lint` holds them to that.
foreach part : ['runtime', 'alloc_mem', 'collectives', 'windows', 'tools']
  subdir(part)
endforeach

version_args = []
foreach i, part : {'0': 'MAJOR', '1': 'MINOR', '2': 'RELEASE'}
  version_args += '-DSHMWIN_VERSION_@0@=@1@'.format(part, meson.project_version().split('.')[i.to_int()])
endforeach

# One file holds all components, so that a process has one copy of their state. It stays loaded,
# since the pool's memory and the fork handlers outlive MPI_Finalize.
osc_plugin = shared_module('mca_osc_shmwin', osc_sources,
  name_prefix: '',
  c_args: strict_args + tuning_args + version_args,
  link_args: ['-Wl,-z,nodelete', '-Wl,-Bsymbolic',
              '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  link_depends: 'exports.map',
  dependencies: [shmem_dep, ompi_internal_dep, dependency('dl')],
  install: true,
  install_dir: component_dir,
)

# The plug-in looks for the tools in its own directory, and they take their calls from it.
tools_library = shared_module('shmwin_tools', tool_sources,
  c_args: strict_args + tuning_args,
  dependencies: [shmem_dep.partial_dependency(compile_args: true, includes: true),
                 ompi_internal_dep, dependency('dl'), dependency('threads'), dependency('libunwind'), dependency('numa')],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: component_dir,
)

# Open MPI finds a component by the name of its file, so the others are links to that one.
plugins = [osc_plugin, tools_library]
plugin_names = ['mca_osc_shmwin.so']
foreach framework : ['coll', 'mpool']
  link = 'mca_@0@_shmwin.so'.format(framework)
  plugin_names += link
  plugins += custom_target(input: osc_plugin, output: link, build_by_default: true,
                           command: ['ln', '-sf', plugin_names[0], '@OUTPUT@'])
  install_symlink(link, pointing_to: plugin_names[0], install_dir: component_dir)
endforeach
plugin_path = meson.current_build_dir()

subdir('tools/command')
