races_env = {'PYTHONPATH': meson.project_source_root() / 'tests/profile'}
foreach name : ['twins', 'generated', 'languages', 'sharing', 'unchanged', 'threads']
  test(name, find_program(name + '.py'), args: shmwin_command, env: races_env, suite: 'races',
       depends: [plugins, check_libraries], is_parallel: false, timeout: 180)
endforeach

# Valid programs raise no alarm. The cases that are left out race on purpose.
foreach name, racy : {
  'fence': '', 'pscw': '', 'locks': '', 'atomicity': '', 'operations': '', 'datatypes': '',
  'threads': '', 'stress': '', 'transfers': 'conflicting_puts_are_no_error',
}
  test(name + ' raises no alarm', shmwin_command,
    args: ['check', '--allow-run-as-root', '--oversubscribe', '--bind-to', 'none', '-n', '3',
           '--mca', 'osc', '^ucx', '--mca', 'pml', 'ob1', '--mca', 'btl', 'self,vader', 'env',
           'SHMWIN_TEST_CASE=!(@0@)'.format(racy),
           'SHMWIN_TEST_KIND=@(shared|create_by_rank|dynamic_heap)', programs[name]],
    suite: ['races', 'thorough'], is_parallel: false, timeout: 180,
  )
endforeach
