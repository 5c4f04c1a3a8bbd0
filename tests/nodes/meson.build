# Jobs on several hosts, which are network namespaces.
hosts = find_program('launch')
cluster = executable('cluster', 'cluster.c', census_sources, c_args: strict_args,
                     dependencies: faults_support_dep)
spanning = executable('spanning', 'spanning.c', 'lazy_fence.c', c_args: strict_args,
                      export_dynamic: true, dependencies: faults_support_dep)
lookups = shared_module('lookups', 'lookups.c', c_args: strict_args, dependencies: dependency('dl'),
                        override_options: 'b_sanitize=none')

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
# Over TCP, rdma itself loses an atomic update now and then, so it gets the suites that make none.
inner = ompi_version.version_compare('<5') ? ['pt2pt'] : ['rdma', 'fence', 'pscw']
test('conformance on 2 + 2', find_program('conformance'),
     args: [meson.project_build_root(), '1122', inner], depends: plugins, env: launch_env,
     suite: 'nodes', is_parallel: false, timeout: 300)
test('declined', find_program('declined'), args: [cluster, shmwin_probe, lookups], env: launch_env,
     suite: 'nodes', is_parallel: false, timeout: 180)
