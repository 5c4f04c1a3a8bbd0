# The Open MPI on PATH is the one that the plug-ins are built for.
ompi_info = find_program('ompi_info')
mpirun = find_program('mpirun')
mpi_dep = dependency('mpi', language: 'c', method: 'config-tool', include_type: 'system')

ompi_paths = {}
foreach line : run_command(ompi_info, '--path', 'all', '--parsable', check: true).stdout().split('\n')
  fields = line.split(':')
  if fields[0] == 'path'
    ompi_paths += {fields[1]: fields[2]}
  endif
endforeach

if cc.get_define('OMPI_MAJOR_VERSION', prefix: '#include <mpi.h>', dependencies: mpi_dep) == ''
  error('mpicc is not Open MPI\'s. Put Open MPI\'s bin directory first on PATH.')
endif
ompi_numbers = []
foreach part : ['MAJOR', 'MINOR', 'RELEASE']
  ompi_numbers += cc.get_define('OMPI_@0@_VERSION'.format(part), prefix: '#include <mpi.h>',
                                dependencies: mpi_dep)
endforeach
ompi_version = '.'.join(ompi_numbers)

# Debian's packages lack a few internal headers. With -idirafter, real ones win over our stand-ins.
ompi_internal_dep = declare_dependency(
  compile_args: ['-isystem' + ompi_paths['pkgincludedir'],
                 '-idirafter' + meson.current_source_dir() / 'missing_headers'],
  include_directories: root_include,
  dependencies: [
    mpi_dep,
    dependency('pmix', required: false, include_type: 'system').partial_dependency(compile_args: true),
  ],
)

if not cc.has_header('ompi/mca/osc/osc.h', dependencies: ompi_internal_dep)
  error('Open MPI @0@ was installed without its internal headers (no ompi/mca/osc/osc.h in @1@).'
          .format(ompi_version, ompi_paths['pkgincludedir']),
        'On Debian and Ubuntu install libopenmpi-dev. For your own Open MPI, configure it with',
        '--with-devel-headers and install it again.')
endif
osc_interfaces = {'4.1': '3_0_0', '5.0': '3_0_0', '6.0': '4_0_0'}
osc_interface = osc_interfaces.get('.'.join([ompi_numbers[0], ompi_numbers[1]]), 'unknown')
if not cc.has_header_symbol('ompi/mca/osc/osc.h', 'OMPI_OSC_BASE_VERSION_' + osc_interface,
                            prefix: '#include <ompi_config.h>', dependencies: ompi_internal_dep)
  error('The osc interface of Open MPI @0@ is not supported:'.format(ompi_version),
        'shmwin knows those of Open MPI 4.1, 5.0 and 6.0.')
endif

component_dir = get_option('component_dir')
if component_dir == ''
  own_prefix = get_option('prefix') not in ['/usr', '/usr/local']
  component_dir = own_prefix ? get_option('prefix') / get_option('libdir') / 'openmpi' \
                             : ompi_paths['pkglibdir']
endif

osc_sources += files('datatype.c', 'description.c', 'device.c', 'find_mpool.c', 'fit.c', 'host.c', 'info.c',
                     'osc_component.c', 'verify.c', 'watch.c', 'window.c')
