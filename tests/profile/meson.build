foreach name : ['causes', 'full_tmpdir', 'loading', 'pages', 'stuck']
  test(name, find_program(name + '.py'), args: shmwin_command, suite: 'profile',
       depends: [plugins, check_libraries], is_parallel: false, timeout: 180)
endforeach
