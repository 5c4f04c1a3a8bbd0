bin_dir = get_option('prefix') / get_option('bindir')
probe_dir = get_option('prefix') / get_option('libexecdir') / 'shmwin'

paths = configuration_data()
paths.set10('SHMWIN_IS_BUNDLE', is_bundle)
paths.set_quoted('SHMWIN_OMPI_VERSION', is_bundle ? ', '.join(supported_series) : ompi_version)
paths.set_quoted('SHMWIN_OMPI_SERIES', ompi_series)
paths.set_quoted('SHMWIN_MPIRUN', is_bundle ? 'mpirun' : mpirun.full_path())
paths.set_quoted('SHMWIN_BIN_DIR', bin_dir)
foreach name, directory : {'PROBE': probe_dir, 'LIBRARY': library_dir,
                           'COMPONENT': get_option('prefix') / component_dir}
  # What lies outside the prefix does not move with it, and keeps its absolute path.
  way = run_command('realpath', '--canonicalize-missing', '--no-symlinks', '--relative-to', bin_dir,
                    '--relative-base', get_option('prefix'), directory, check: true)
  paths.set_quoted('SHMWIN_@0@_DIR'.format(name), directory)
  paths.set_quoted('SHMWIN_TO_@0@_DIR'.format(name), way.stdout().strip('\n'))
endforeach
configure_file(input: 'paths.h.in', output: 'paths.h', configuration: paths)

rows = static_library('rows', 'row.c', c_args: strict_args, include_directories: root_include)

shmwin_command = executable('shmwin',
  'advice.c', 'call_sites.c', 'check.c', 'env.c', 'findings.c', 'flags.c', 'gather.c', 'info.c',
  'installation.c', 'json.c', 'launch.c', 'machine.c', 'main.c', 'open_mpi.c', 'options.c',
  'page_advice.c', 'page_use.c', 'preload.c', 'profile.c', 'program.c', 'report.c', 'screen.c',
  'suppressions.c', 'symbols.c', 'text.c', 'totals.c', 'ucx.c',
  link_with: rows,
  c_args: strict_args,
  link_args: '-l:libstdc++.so.6', # for its demangler; only this name comes without a C++ compiler
  dependencies: [shmem_dep, dependency('jansson', version: '>=2.11'), dependency('libdw')],
  install: true,
)

# With -fPIC it holds no copies of Open MPI's predefined objects, whose sizes differ between series.
shmwin_probe = executable('shmwin-probe', 'diagnosis.c', 'probe.c',
  '../../runtime/config/message.c', '../../runtime/config/value.c',
  link_with: rows,
  c_args: strict_args + ['-fPIC', '-Wno-deprecated-declarations'],
  include_directories: root_include,
  dependencies: mpi_dep,
  install: true,
  install_dir: probe_dir,
)

configure_file(input: 'shmwin.1.in', output: 'shmwin.1',
  configuration: {'VERSION': meson.project_version()},
  install_dir: get_option('mandir') / 'man1',
)

# Open MPI 5's mpirun hands its ranks the search path of PMIx's parameter file in place of their own,
# and Debian 13 sets one there. Links in that directory let plain mpirun find the plug-ins.
pmix_prefix = dependency('pmix', required: false).get_variable(pkgconfig: 'prefix', default_value: '')
pmix_parameters = pmix_prefix / 'share/pmix-mca-params.conf'
if (ompi_version.version_compare('>=5') and component_dir == ompi_paths['pkglibdir']
    and pmix_prefix != '' and fs.is_file(pmix_parameters))
  foreach line : fs.read(pmix_parameters).split('\n')
    setting = line.split('=')
    if setting[0].strip() == 'mca_base_component_path'
      foreach plugin : plugin_names
        install_symlink(plugin, pointing_to: component_dir / plugin, install_dir: setting[1].strip())
      endforeach
    endif
  endforeach
endif
