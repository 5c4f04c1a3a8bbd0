# The plug-ins are built for the Open MPI on PATH, or for the headers that a bundle names.
supported_series = ['4.1', '5.0', '6.0']
is_bundle = get_option('bundle_headers') != ''

ompi_info = find_program('ompi_info')
mpirun = find_program('mpirun')
mpi_dep = dependency('mpi', language: 'c', method: 'config-tool', include_type: 'system')
if cc.get_define('OMPI_MAJOR_VERSION', prefix: '#include <mpi.h>', dependencies: mpi_dep) == ''
  error('mpicc is not Open MPI\'s. Put Open MPI\'s bin directory first on PATH.')
endif

ompi_paths = {}
foreach line : run_command(ompi_info, '--path', 'all', '--parsable', check: true).stdout().split('\n')
  fields = line.split(':')
  if fields[0] == 'path'
    ompi_paths += {fields[1]: fields[2]}
  endif
endforeach

public_headers = mpi_dep.partial_dependency(compile_args: true)
internal_dirs = [ompi_paths['pkgincludedir']]
if is_bundle
  if mpi_dep.version().version_compare('>=6')
    error('A bundle is made with Open MPI 4.1 or 5.0 on PATH: what 6.0 links runs on 6.0 alone.')
  endif
  public_headers = declare_dependency(compile_args: '-isystem' + get_option('bundle_headers'))
  internal_dirs = [get_option('bundle_headers') / 'openmpi']
endif

ompi_numbers = []
foreach part : ['MAJOR', 'MINOR', 'RELEASE']
  ompi_numbers += cc.get_define('OMPI_@0@_VERSION'.format(part), prefix: '#include <mpi.h>',
                                dependencies: public_headers)
endforeach
ompi_version = '.'.join(ompi_numbers)
ompi_series = '@0@.@1@'.format(ompi_numbers[0], ompi_numbers[1])
if ompi_series not in supported_series
  error('Open MPI @0@ is not supported: shmwin is for @1@.'
          .format(ompi_version, ', '.join(supported_series)))
endif

pmix_headers = []
if get_option('open_mpi_source') == ''
  pmix_headers = dependency('pmix', required: false,
                            include_type: 'system').partial_dependency(compile_args: true)
else
  message('Preparing the source of Open MPI, which takes some minutes the first time')
  configured = run_command(find_program('configure-source'), ompi_info,
    meson.project_source_root() / fs.expanduser(get_option('open_mpi_source')),
    meson.project_build_root() / 'open-mpi',
    check: false,
  )
  if configured.returncode() != 0
    error(configured.stderr().strip())
  endif
  internal_dirs = configured.stdout().strip().split('\n')
endif

# Debian's packages lack a few internal headers. With -idirafter, real ones win over our stand-ins.
internal_args = ['-idirafter' + meson.current_source_dir() / 'missing_headers']
foreach directory : internal_dirs
  internal_args += '-isystem' + directory
endforeach

# Every series has libmpi.so.40 and finds the rest through it. So any can load us, and hear whether
# we fit.
ompi_internal_dep = declare_dependency(
  compile_args: internal_args,
  include_directories: root_include,
  dependencies: [public_headers, pmix_headers, cc.find_library('mpi', dirs: ompi_paths['libdir'])],
)

if not cc.has_header('ompi/mca/osc/osc.h', dependencies: ompi_internal_dep)
  error('Open MPI @0@ was installed without its internal headers (no ompi/mca/osc/osc.h in @1@).'
          .format(ompi_version, internal_dirs[0]),
        'On Debian and Ubuntu install libopenmpi-dev. Elsewhere name the source of that release with',
        '-Dopen_mpi_source=TARBALL_OR_DIRECTORY, or use a bundle, which needs no build.')
endif
osc_interface = ompi_series == '6.0' ? '4.0.0' : '3.0.0'
if not cc.has_header_symbol('ompi/mca/osc/osc.h', 'OMPI_OSC_BASE_VERSION_' + osc_interface.underscorify(),
                            prefix: '#include <ompi_config.h>', dependencies: ompi_internal_dep)
  error('The osc interface of this Open MPI @0@ is not supported: shmwin needs version @1@ of it.'
          .format(ompi_version, osc_interface))
endif

component_dir = get_option('component_dir')
if is_bundle
  component_dir = 'lib/shmwin/openmpi-' + ompi_series
elif component_dir == ''
  own_prefix = get_option('prefix') not in ['/usr', '/usr/local']
  component_dir = own_prefix ? get_option('prefix') / get_option('libdir') / 'openmpi' \
                             : ompi_paths['pkglibdir']
endif

osc_sources += files('alloc_mem.c', 'announcement.c', 'coll_component.c', 'datatype.c', 'description.c', 'accelerator.c', 'mpool_component.c',
                     'fit.c', 'host.c', 'info.c', 'intake.c', 'job.c', 'launcher.c', 'osc_component.c', 'verify.c', 'watch.c', 'window.c')
