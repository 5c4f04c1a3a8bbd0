faults_support_dep = declare_dependency(
  link_with: static_library(
    'faults_support',
    files('support/attempt.c', 'support/census.c', 'support/confine.c', 'support/exercise.c',
          'support/imports.c', 'support/interposer.c'),
    c_args: strict_args,
    dependencies: mpi_support_dep,
  ),
  dependencies: [mpi_support_dep, dependency('dl')],
)

program = {}
foreach name : ['churn', 'denied', 'every_kind', 'first_use', 'huge', 'injection',
                'limits', 'many_windows', 'policy', 'secrecy', 'sparse', 'stepped_aside', 'too_large', 'unfreed',
                'unreachable']
  program += {name: executable(name, name + '.c', census_sources, c_args: strict_args,
                               dependencies: faults_support_dep)}
endforeach
crowd_program = executable('crowd', 'crowd.c', 'counts.c', census_sources, c_args: strict_args,
                           dependencies: faults_support_dep)
tables_program = executable('tables', 'tables.c', census_sources, c_args: strict_args,
                            dependencies: [faults_support_dep, shmem_dep])
lying_program = executable('stepped_aside_lying', 'stepped_aside.c', 'support/other_version.c',
  c_args: strict_args,
  dependencies: faults_support_dep,
  export_dynamic: true,
)

exact_heap = 'GLIBC_TUNABLES=glibc.malloc.tcache_count=0'
untouched_heap = 'MALLOC_PERTURB_=0' # Meson has malloc fill its memory
queue_only = 'OMPI_MCA_osc_shmwin_process_vm=0'
beside_stock = 'OMPI_MCA_osc=^ucx'
# Stock's transport hangs if process_vm_* is taken away after MPI_Init.
no_single_copy = ['OMPI_MCA_btl_vader_single_copy_mechanism=none', 'OMPI_MCA_smsc=^cma']

# The arguments of `launch`.
jobs = {
  'injection': ['3', exact_heap, program['injection']],
  'injection with sockets': ['3', exact_heap, 'SHMWIN_TEST_KIND=@(shared|create_by_rank|dynamic_heap)',
                             program['injection'], 'hidden'],
  'injection at first use': ['1', program['first_use']],
  'descriptor limit': ['2', 'SHMWIN_TEST_CASE=descriptors', program['limits']],
  'file size limit': ['2', 'SHMWIN_TEST_CASE=file_size', program['limits']],
  'machine memory': ['2', program['too_large']],
  'seccomp': ['3', program['denied'], 'early'],
  'seccomp later': ['3', program['denied'], 'late'],
  'untraceable ranks': ['3', program['denied'], 'hidden'],
  'no way to share': ['3', program['unreachable'], 'no-sockets'],
  'handed to stock': ['3', beside_stock, no_single_copy, program['unreachable'], 'no-sockets'],
  'no memfd': ['2', program['unreachable'], 'no-memfd'],
  'rank of another user': ['2', program['unreachable'], 'other-user'],
  # Its ranks change their user, and could not remove the files of the shared-memory transport.
  'tables': ['2', untouched_heap, variants['over TCP'], tables_program],
  'crowd': ['128', variants['four flavors'], crowd_program],
  'secrecy': ['2', program['secrecy']],
  'unfreed windows': ['3', program['unfreed']],
  'unfreed windows, queue only': ['3', queue_only, 'SHMWIN_TEST_KIND=private', program['unfreed']],
  '50,000 windows': ['2', 'SHMWIN_TEST_KIND=@(shared|create_alloc_mem|dynamic_heap)',
                     program['many_windows']],
  'above 4 GiB': ['2', untouched_heap, 'SHMWIN_TEST_CASE=far_offsets', program['huge']],
  'above 2 GiB at once': ['2', untouched_heap, 'SHMWIN_TEST_CASE=long_transfers',
                          'SHMWIN_TEST_KIND=@(allocate|create_heap)', program['huge']],
}
# A sanitizer's allocator cannot live without new mappings.
if get_option('b_sanitize') == 'none'
  jobs += {
    'address space limit': ['2', 'SHMWIN_TEST_CASE=address_space', program['limits']],
    'mapping limit': ['2', 'SHMWIN_TEST_CASE=mappings', program['limits']],
  }
endif

if ompi_version.version_compare('>=6')
  jobs += {'2^32 elements at once': ['2', untouched_heap, 'SHMWIN_TEST_CASE=counts_beyond_32_bits',
                                     'SHMWIN_TEST_KIND=@(allocate|create_heap)', program['huge']]}
endif
if ompi_version.version_compare('>=5')
  subdir('accelerator')
endif

# One job at a time: Open MPI's collectives spin, and crawl on cores that they do not know are shared.
foreach name, arguments : jobs
  test(name, launch, args: arguments, env: launch_env,
       suite: name in ['50,000 windows', 'mapping limit', 'crowd'] ? ['faults', 'thorough'] : 'faults',
       is_parallel: false, timeout: 180)
endforeach

foreach script, arguments : {
  'killed': [program['churn']],
  'launcher-binding': [program['policy']],
  'memory-cgroup': [program['sparse']],
  'pid-namespaces': [program['every_kind']],
  'refused-namespaces': [program['every_kind'], shmwin_command],
  'small-shm': [program['every_kind']],
  'unfit-headers': [meson.project_source_root(), ompi_paths['pkgincludedir']],
  'wrong-host': [lying_program],
}
  test(script, find_program(script), args: arguments, env: launch_env, suite: 'faults',
       is_parallel: false, timeout: 180)
endforeach

old_linux = executable('old_linux', 'old_linux.c', c_args: strict_args, override_options: 'b_sanitize=none')
test('Linux 4.18', old_linux, args: [launch.full_path(), '2', program['every_kind'], '8'],
     depends: plugins, env: launch_env, suite: 'faults', is_parallel: false, timeout: 180)
