project('shmwin', 'c',
  version: '0.2.0',
  license: 'BSD-3-Clause',
  meson_version: '>=1.0.0',
  default_options: ['c_std=gnu11', 'optimization=3', 'debug=true', 'warning_level=2'],
)

fs = import('fs')
cc = meson.get_compiler('c')
root_include = include_directories('.')
add_project_arguments('-D_GNU_SOURCE', '-DSHMWIN_VERSION="@0@"'.format(meson.project_version()),
                      language: 'c')
strict_args = ['-Wpedantic', '-Wshadow', '-Wconversion', '-Wstrict-prototypes',
               '-Wmissing-prototypes', '-Wvla']
# Calls into libc skip the PLT: a small operation is only some tens of instructions.
# Nothing replaces our own functions, so calls between them are direct and may be inlined.
tuning_args = ['-fno-plt', '-fno-semantic-interposition']
if cc.get_id() == 'gcc'
  tuning_args += cc.get_supported_arguments(
    # Checks that always pass are cheaper as branches than merged into one.
    '--param=logical-op-non-short-circuit=0',
    # "rep stos" takes longer to start than a small structure takes to clear.
    '-mmemset-strategy=vector_loop:256:noalign,libcall:-1:noalign',
  )
endif

with_mpi = not get_option('mpi').disabled()
cmocka_dep = dependency('cmocka', required: get_option('tests'))

subdir('shmem')
if with_mpi
  subdir('osc_sm')
endif
if cmocka_dep.found()
  subdir('tests')
  if with_mpi
    subdir('docs/examples')
  endif
endif

if with_mpi
  summary({'Open MPI': ompi_version, 'Plug-ins go to': component_dir})
endif
summary({'Tests': cmocka_dep.found()}, bool_yn: true)
