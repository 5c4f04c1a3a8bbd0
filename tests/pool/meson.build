# The pool behind MPI_Alloc_mem, and remapping, as an MPI program sees them. The allocator beneath
# has its unit tests beside those of the rest of shmem/share, in tests/core/share.
pool = {}
foreach name : ['alloc_mem', 'fork', 'like_heap', 'remap', 'remap_leaves_nothing', 'without_pool'
               ] + (ompi_version.version_compare('>=5') ? ['sessions'] : [])
  pool += {name: executable(name, name + '.c', census_sources, c_args: strict_args,
                            dependencies: faults_support_dep)}
endforeach

pool_on = 'OMPI_MCA_osc_shmwin_pool=true'
pool_runs = {
  'pool': ['3', pool_on, pool['alloc_mem']],
  'pool off by default': ['2', pool['without_pool'], 'hint'],
  'pool absent': ['2', pool_on, 'OMPI_MCA_mpool=^shmwin', pool['without_pool']],
  'pool under a file size limit': ['2', pool_on, pool['without_pool'], 'limit'],
  'pool without the osc component': ['1', pool_on, 'OMPI_MCA_osc=sm', pool['without_pool'], 'idle'],
  'remapping': ['3', pool['remap']],
}
if 'sessions' in pool
  pool_runs += {'pool in sessions': ['2', variants['over TCP'], pool_on, pool['sessions']]}
endif
# These limit or count the address space, of which a sanitizer takes its own share.
if get_option('b_sanitize') == 'none'
  pool_runs += {
    'pool and fork': ['2', pool_on, pool['fork']],
    'pool like the heap': ['2', pool_on, pool['like_heap']],
    'remapping leaves nothing': ['2', pool['remap_leaves_nothing']],
  }
  test('strict-overcommit', find_program('strict-overcommit'), args: pool['like_heap'],
       env: launch_env, depends: plugins, suite: 'pool', timeout: 120)
endif
foreach name, args : pool_runs
  test(name, launch, args: args, env: launch_env, depends: plugins, suite: 'pool', timeout: 120)
endforeach
