launch = find_program('launch')
launch_env = {'SHMWIN_PLUGIN_PATH': plugin_path, 'SHMWIN_MPIRUN': mpirun.full_path()}

subdir('support')
