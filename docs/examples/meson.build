expect_served = find_program('../../tests/install/expect-served')

examples = {
  'stencil': [executable('stencil', 'stencil.c', c_args: strict_args,
                         dependencies: [mpi_dep, cc.find_library('m')]), '200', '500'],
  'diffusion': [executable('diffusion', 'diffusion.c', c_args: strict_args,
                           dependencies: [mpi_dep, cc.find_library('m')]), '51', '2000'],
}

mpifort = find_program('mpifort', required: false)
if mpifort.found() and find_program('gfortran', required: false).found()
  examples += {'tasks': [custom_target(input: 'tasks.f90', output: 'tasks', build_by_default: true,
                                       command: [mpifort, '-O2', '-Wall', '@INPUT@', '-o', '@OUTPUT@'])]}
endif

# Programs that are not ours cannot load a plug-in that was built with a sanitizer.
if get_option('b_sanitize') != 'none'
  examples = {'stencil': examples['stencil'], 'diffusion': examples['diffusion']}
else
  python = import('python').find_installation('/usr/bin/python3', modules: ['mpi4py', 'numpy'],
                                              required: false)
  if python.found()
    examples += {'table': [python.full_path(), files('table.py')]}
  endif
endif

foreach name, program : examples
  foreach ranks : ['1', '3']
    test('@0@ on @1@'.format(name, ranks), expect_served, args: [launch.full_path(), ranks, program],
         env: launch_env, suite: 'examples', timeout: 60)
  endforeach
endforeach
