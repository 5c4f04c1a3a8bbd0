shared_module('mca_accelerator_mock', 'mock.c',
  name_prefix: '',
  c_args: strict_args,
  dependencies: ompi_internal_dep,
)
device_deps = [faults_support_dep, ompi_internal_dep, cc.find_library('open-pal', dirs: ompi_paths['libdir'])]
device_program = executable('device', 'device.c', c_args: strict_args, dependencies: device_deps)
device_collectives = executable('collectives', 'collectives.c',
  c_args: strict_args,
  link_with: served_lib,
  dependencies: device_deps,
)

with_mock = [
  'OMPI_MCA_accelerator=mock,null',
  'OMPI_MCA_mca_base_component_path=@0@:@1@:SYSTEM_DEFAULT'.format(meson.current_build_dir(), plugin_path),
]
jobs += {
  'accelerator': ['2', with_mock, device_program],
  'accelerator collectives': ['3', with_mock, device_collectives],
  # Open MPI's coll/accelerator copies some buffers before shmwin sees them.
  'accelerator collectives, unstaged': ['3', with_mock, 'OMPI_MCA_coll=^accelerator', device_collectives],
  'accelerator beside stock': ['2', with_mock, beside_stock, 'SHMWIN_TEST_CASE=attached_on_device',
                               device_program],
}
