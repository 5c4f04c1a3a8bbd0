core_tests = {}
foreach part : ['support', 'sync', 'data', 'memory', 'share', 'queue', 'large', 'collective', 'race']
  subdir(part)
endforeach

foreach name, sources : core_tests
  program = executable('test_' + name, sources,
                       c_args: '-Wno-deprecated-declarations',
                       dependencies: [shmem_dep, cmocka_dep, core_support_dep,
                                      cc.find_library('m')])
  test(name, program, suite: 'core', is_parallel: name != 'wait', timeout: 120)
endforeach
