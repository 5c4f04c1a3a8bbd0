pool_names = ['alloc_mem', 'remap', 'without_pool']
if ompi_version.version_compare('>=5')
  pool_names += 'sessions'
endif
pool_programs = {}
foreach name : pool_names
  pool_programs += {name: executable(name, name + '.c', census_sources, c_args: strict_args,
                                     dependencies: mpi_support_dep)}
endforeach

without_pool = pool_programs['without_pool']
pool_runs = {
  'alloc_mem': ['3', 'OMPI_MCA_osc_shmwin_pool=true', pool_programs['alloc_mem']],
  'remapped_heap': ['3', pool_programs['remap']],
  'pool_off': ['2', 'OMPI_MCA_osc_shmwin_pool=0', without_pool],
  'pool_absent': ['2', 'OMPI_MCA_mpool=^shmwin', without_pool],
  'pool_under_file_size_limit': ['2', without_pool, 'limit'],
  'pool_without_osc_plugin': ['1', 'OMPI_MCA_osc=sm', without_pool, 'idle'],
}
if 'sessions' in pool_programs
  pool_runs += {'pool_in_sessions': ['2', variants['over TCP'], 'OMPI_MCA_osc_shmwin_pool=true', pool_programs['sessions']]}
endif
foreach name, args : pool_runs
  test(name, launch, args: args, env: launch_env, depends: plugins,
       suite: 'pool', timeout: 120)
endforeach
