#include "osc_sm/runtime/host/accelerator.h"

#include "osc_sm/runtime/host/datatype.h"

#include <dlfcn.h>
#include <limits.h>
#include <string.h>

#if OMPI_MAJOR_VERSION >= 5

#include <opal/mca/accelerator/accelerator.h>
#include <opal/mca/accelerator/base/base.h>

#pragma weak opal_accelerator
#pragma weak opal_accelerator_base_selected_component

bool shmwin_host_has_devices(void)
{
    return strcmp(opal_accelerator_base_selected_component.base_version.mca_component_name,
                  "null") != 0;
}

bool shmwin_host_is_on_device(const void *address)
{
    int device;
    uint64_t flags;
    return address && opal_accelerator.check_addr(address, &device, &flags) > 0;
}

#else

// Only a CUDA build has these, and one plug-in serves both kinds.
extern bool opal_cuda_support __attribute__((weak));
extern bool opal_cuda_check_bufs(char *to, char *from) __attribute__((weak));

// Such a build loads the driver in MPI_Init, if it is to use one and the node has one.
bool shmwin_host_has_devices(void)
{
    void *driver = opal_cuda_check_bufs && &opal_cuda_support && opal_cuda_support
                       ? dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD)
                       : NULL;
    if (driver)
        dlclose(driver);
    return driver;
}

bool shmwin_host_is_on_device(const void *address)
{
    return address && opal_cuda_check_bufs && opal_cuda_check_bufs((char *)address, NULL);
}

#endif

// Between equal datatypes the host's datatype engine makes one copy. Its counts are 32 bits wide
// even in 6.0.
int shmwin_host_copy(void *to, const void *from, size_t bytes)
{
    int status = MPI_SUCCESS;
    for (size_t done = 0, some; done < bytes && status == MPI_SUCCESS; done += some) {
        some = shmwin_min(bytes - done, (size_t)1 << 30);
        status = ompi_datatype_sndrcv((const char *)from + done, (shmwin_count)some, MPI_BYTE,
                                      (char *)to + done, (shmwin_count)some, MPI_BYTE);
    }
    return status;
}

int shmwin_host_pack(void *to, const void *from, size_t count, MPI_Datatype type)
{
    size_t bytes = count * shmwin_datatype_size(type);
    return bytes > INT_MAX ? MPI_ERR_COUNT
                           : ompi_datatype_sndrcv(from, (shmwin_count)count, type, to,
                                                  (shmwin_count)bytes, MPI_PACKED);
}

int shmwin_host_unpack(void *to, size_t count, MPI_Datatype type, const void *from)
{
    size_t bytes = count * shmwin_datatype_size(type);
    return bytes > INT_MAX ? MPI_ERR_COUNT
                           : ompi_datatype_sndrcv(from, (shmwin_count)bytes, MPI_PACKED, to,
                                                  (shmwin_count)count, type);
}
