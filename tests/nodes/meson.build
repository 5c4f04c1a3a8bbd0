# Jobs on several hosts, which are network namespaces.
hosts = find_program('launch')
cluster = executable('cluster', 'cluster.c', census_sources, c_args: strict_args,
                     dependencies: faults_support_dep)
spanning = executable('spanning', 'spanning.c', 'lazy_fence.c', c_args: strict_args,
                      export_dynamic: true, dependencies: faults_support_dep)

spans = ['OMPI_MCA_osc_shmwin_span_nodes=true', 'OMPI_MCA_osc_shmwin_report=1',
         'SHMWIN_TEST_KIND=@(allocate|create_heap|*_alloc_mem|*_partly_remapped|dynamic_heap)']
jobs = {
  'declined by default': ['1122', cluster],
  'spanning 2 + 2': ['1122', spans, spanning],
  'spanning 3 + 1': ['1112', spans, spanning],
}
foreach name, arguments : jobs
  test(name, hosts, args: arguments, env: launch_env, depends: plugins,
       suite: 'nodes', is_parallel: false, timeout: 180)
endforeach
if ompi_version.version_compare('<5') # rdma over TCP itself loses an update now and then
  test('conformance on 2 + 2', find_program('conformance'), args: [meson.project_build_root(), '1122'],
       env: launch_env, suite: 'nodes', is_parallel: false, timeout: 300)
endif
test('declined', find_program('declined'), args: [cluster, shmwin_probe], env: launch_env,
     suite: 'nodes', is_parallel: false, timeout: 180)
