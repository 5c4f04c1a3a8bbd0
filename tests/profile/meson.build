foreach name : ['causes', 'loading', 'stuck']
  test(name, find_program(name + '.py'), args: shmwin_command, suite: 'profile',
       depends: plugins, is_parallel: false, timeout: 180)
endforeach
