served_lib = static_library('served', 'served.c', c_args: strict_args, dependencies: mpi_support_dep)
collective_programs = {}
foreach name : ['communicators', 'copies', 'mishaps', 'mixes', 'reductions', 'slips']
  collective_programs += {name: executable(name, name + '.c',
    c_args: strict_args,
    link_with: [served_lib, model_lib],
    dependencies: [mpi_support_dep, cc.find_library('m')],
  )}
endforeach

# Up to 8 ranks form one group, 9 have parents, and 66 have grandparents.
foreach name : ['copies', 'mixes', 'reductions']
  foreach ranks : ['1', '2', '3', '4', '5', '6', '7', '8', '9', '66']
    test('collective @0@ on @1@'.format(name, ranks), launch,
      args: [ranks, collective_programs[name]], env: launch_env, depends: plugins,
      suite: ranks in ['2', '3', '9'] ? 'collectives' : ['collectives', 'thorough'],
      is_parallel: false, timeout: 180)
  endforeach
endforeach

mishaps = collective_programs['mishaps']
collective_runs = {
  'communicators': ['2', extra_settings['threads'], collective_programs['communicators']],
  'a rank without the component': ['3', mishaps, 'absent'],
  'slips on 2': ['2', collective_programs['slips']],
  'slips on 3': ['3', collective_programs['slips']],
  'slips on 16': ['16', collective_programs['slips']],
  'little patience on 2': ['2', collective_programs['slips'], '5'],
  'little patience on 4': ['4', collective_programs['slips'], '50'],
  'a late rank': ['3', 'OMPI_MCA_osc_shmwin_stuck_after=1', mishaps, 'late'],
}
# With coll/sync, Open MPI 6.0 crashes in any MPI_Comm_free, also without shmwin.
if ompi_version.version_compare('<6')
  collective_runs += {'communicators behind a wrapper': ['3', 'OMPI_MCA_coll_sync_barrier_before=100000',
    'SHMWIN_TEST_CASE=!(*thousand*)', extra_settings['threads'], collective_programs['communicators']]}
endif
foreach name, args : collective_runs
  test(name, launch, args: args, env: launch_env, depends: plugins, suite: 'collectives',
       is_parallel: false, timeout: 120)
endforeach
if ompi_version.version_compare('>=5')
  test('revoked collectives', launch, args: ['2', mishaps, 'revoked'],
       env: launch_env + {'OMPI_MCA_mpi_ft_enable': 'true'}, depends: plugins,
       suite: 'collectives', is_parallel: false, timeout: 120)
endif
