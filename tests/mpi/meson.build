launch = find_program('launch')
launch_env = {'SHMWIN_PLUGIN_PATH': plugin_path, 'SHMWIN_MPIRUN': mpirun.full_path()}

subdir('support')
model_lib = static_library('model', 'model/element.c', 'model/typemap.c',
  c_args: strict_args,
  dependencies: mpi_support_dep,
)

some_kinds = 'SHMWIN_TEST_KIND=@(shared|allocate|create_by_rank|*_partly_remapped|dynamic_heap)'

# A run is a number of ranks, or a variant with its own launch arguments.
variants = {
  # When a session follows the last one's end, Open MPI's shared-memory transport now and then misses
  # its own file, and crashes.
  'over TCP': ['OMPI_MCA_btl=self,tcp', 'OMPI_MCA_btl_tcp_if_include=lo'],
  'queue only': ['OMPI_MCA_osc_shmwin_process_vm=0', 'SHMWIN_TEST_KIND=private'],
  'chosen by priority': ['OMPI_MCA_osc=^ucx'],
  'forced help': ['OMPI_MCA_osc_shmwin_help=force', some_kinds],
  'bypass': ['LD_PRELOAD=' + bypass_library.full_path(), some_kinds],
  'four flavors': ['SHMWIN_TEST_KIND=@(shared|allocate|create_by_rank|dynamic_heap)'],
}
conformance = {
  'layout': ['1', '2', '3', '8'],
  'lifetime': ['1', '2', '8', '3, chosen by priority'],
  'info': ['1', '3'],
  'settings': ['2'],
  'report': ['2'],
  'created': ['1', '2', '3', '8'],
  'dynamic': ['1', '2', '3', '8', '2, queue only'],
  'transfers': ['1', '2', '3', '8', '2, queue only'],
  'operations': ['1', '2', '2, queue only'],
  'datatypes': ['1', '2', '2, queue only'],
  'atomicity': ['2', '3', '8', '3, queue only'],
  'ordering': ['1', '2', '3', '2, queue only'],
  'fence': ['1', '2', '3', '8', '3, queue only'],
  'pscw': ['1', '2', '3', '8', '3, queue only'],
  'locks': ['1', '2', '3', '8', '3, queue only'],
  'progress': ['2', '2, queue only'],
  'misuse': ['1', '2', '3'],
  'threads': ['1', '2', '3', '2, queue only'],
  'stress': ['2', '3', '8', '3, queue only'],
  'help': ['2', '3, four flavors'],
}
foreach name : ['dynamic', 'transfers', 'operations', 'datatypes', 'atomicity', 'ordering', 'fence',
                'pscw', 'locks', 'progress', 'misuse', 'threads', 'stress']
  ranks = name in ['atomicity', 'stress'] ? '3' : '2'
  conformance += {name: conformance[name] + [ranks + ', forced help', ranks + ', bypass']}
endforeach
if ompi_version.version_compare('>=5')
  conformance += {'sessions': ['1', '3, over TCP']}
endif

# With threads, the fast boxes of Open MPI 6.0.0rc2's transport stall now and then, without any window.
extra_settings = {'threads': 'OMPI_MCA_btl_sm_fbox_max=0'}
programs = {}
foreach name, runs : conformance
  program = executable(name, name + '.c',
    c_args: strict_args,
    link_with: model_lib,
    dependencies: mpi_support_dep,
  )
  programs += {name: [extra_settings.get(name, []), program, name == 'stress' ? '2' : []]}
endforeach

# Programs that we do not compile with a sanitizer cannot load a plug-in that has one.
if get_option('b_sanitize') == 'none'
  mpifort = find_program('mpifort', required: get_option('tests'))
  if mpifort.found() and find_program('gfortran', required: get_option('tests')).found()
    programs += {
      'from_fortran': custom_target(input: 'from_fortran.f90', output: 'from_fortran',
        command: [mpifort, '-O2', '-Wall', '@INPUT@', '-o', '@OUTPUT@'],
        build_by_default: true,
      ),
    }
    conformance += {'from_fortran': ['3']}
  endif
  python = import('python').find_installation('/usr/bin/python3', modules: ['mpi4py', 'numpy'],
                                              required: get_option('tests'))
  if python.found()
    programs += {'from_python': [python.full_path(), files('from_python.py')]}
    conformance += {'from_python': ['3']}
  endif
endif

# One job at a time: races need the cores to themselves.
foreach name, runs : conformance
  foreach run : runs
    parts = run.split(', ')
    is_thorough = name == 'help' or parts[-1] in ['1', '8', 'queue only']
    test('@0@ on @1@'.format(name, run), launch,
      args: [parts[0], parts.length() > 1 ? variants[parts[1]] : [], programs[name]],
      env: launch_env,
      depends: [plugins, bypass_library],
      suite: is_thorough ? ['mpi', 'thorough'] : 'mpi',
      is_parallel: false,
      timeout: 180,
    )
  endforeach
endforeach
