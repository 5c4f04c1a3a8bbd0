shmem_sources = []
# Each folder may include those before it, and `./dev lint` holds them to that.
foreach part : ['memory', 'sync', 'data', 'atomic', 'share', 'queue', 'large', 'collective']
  subdir(part)
endforeach

shmem_needs = [dependency('numa'), dependency('threads')]
shmem_dep = declare_dependency(
  link_with: static_library('shmem', shmem_sources,
    c_args: strict_args + tuning_args,
    include_directories: root_include,
    dependencies: shmem_needs,
    pic: true,
  ),
  include_directories: root_include,
  dependencies: shmem_needs,
)
