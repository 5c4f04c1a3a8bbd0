# Programs that run on stock Open MPI, valid or not, and must run with shmwin's defaults too.
harm = {}
foreach name : ['bent_epochs', 'defer', 'many_targets', 'protected_pages', 'revoked', 'spawned',
                'strict', 'threaded_target', 'type_callbacks', 'waiting']
  harm += {name: executable(name, name + '.c', census_sources, c_args: strict_args,
                            dependencies: [faults_support_dep, cc.find_library('m')])}
endforeach

shared_memory_transport = ompi_version.version_compare('>=5') ? 'sm' : 'vader'
jobs = {
  'bent epochs': ['2', harm['bent_epochs']],
  'bent epochs, queue only': ['2', variants['queue only'], harm['bent_epochs']],
  'deferred operations': ['2', harm['defer']],
  'deferred operations, queue only': ['2', variants['queue only'], harm['defer']],
  'more targets than lanes': ['36', queue_only, harm['many_targets']],
  'protected pages': ['2', harm['protected_pages']],
  'a target with threads, queue only': ['2', variants['queue only'], extra_settings['threads'],
                                        harm['threaded_target']],
  'type callbacks': ['2', harm['type_callbacks']],
  'waiting beside a thread': ['2', harm['waiting']],
  'spawned ranks': ['1', variants['over TCP'], harm['spawned']],
  'spawned ranks beside shared memory': ['2', 'OMPI_MCA_btl=self,tcp,' + shared_memory_transport,
                                         'OMPI_MCA_btl_tcp_if_include=lo', harm['spawned']],
}
foreach name, arguments : jobs
  test(name, launch, args: arguments, env: launch_env, depends: plugins,
       suite: 'harm', is_parallel: false, timeout: 180)
endforeach

scripts = {
  'strict-checks': [harm['strict']],
  'cgroup-per-rank': [program['too_large']],
  'spawned-twice': [harm['spawned']],
}
if ompi_version.version_compare('>=5')
  scripts += {'revoked-communicator': [harm['revoked']]}
endif
foreach script, arguments : scripts
  test(script, find_program(script), args: arguments, env: launch_env, suite: 'harm',
       is_parallel: false, timeout: 180)
endforeach
