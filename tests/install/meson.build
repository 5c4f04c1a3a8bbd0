test('command', find_program('./command'), args: [shmwin_command, meson.project_version(), ompi_version],
     suite: 'install', timeout: 180)

test('bypass', find_program('./bypass'), args: shmwin_command, depends: bypass_library,
     suite: 'install', timeout: 180)
test('env', find_program('./env'), args: shmwin_command, suite: 'install', timeout: 120)
test('open-mpi-source', find_program('./open-mpi-source'), args: ompi_version, suite: 'install',
     timeout: 180)

# Each of these builds the project again, so they start first.
foreach name : ['prefix', 'system']
  test(name, find_program('.' / name), suite: ['install', 'thorough'], timeout: 600, priority: 1)
endforeach

test('manual', find_program('./manual'), args: plugin_path, suite: 'install', timeout: 60)

no_process_vm = shared_module('no_process_vm', 'no_process_vm.c', c_args: strict_args,
                              override_options: 'b_sanitize=none')
test('site', find_program('./site'), args: [shmwin_command, ompi_version, no_process_vm],
     depends: [plugins, shmwin_probe], suite: 'install', timeout: 120)
