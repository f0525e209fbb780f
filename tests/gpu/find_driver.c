/* Prints the path of the CUDA driver if it has a GPU, and names the GPUs on stderr. */
#include "sshmem/cuda_api.h"

#include <dlfcn.h>
#include <stdio.h>

int main(void)
{
    void *driver = dlopen(SH_CUDA_LIBRARY, RTLD_NOW);
    if (!driver) {
        fprintf(stderr, "No CUDA driver: %s\n", dlerror());
        return 1;
    }
    sh_cu_result (*init)(unsigned) = dlsym(driver, "cuInit");
    sh_cu_result (*get_count)(int *) = dlsym(driver, "cuDeviceGetCount");
    sh_cu_result (*get_name)(char *, int, int) = dlsym(driver, "cuDeviceGetName");
    sh_cu_result (*explain)(sh_cu_result, const char **) = dlsym(driver, "cuGetErrorString");
    Dl_info file;
    if (!init || !get_count || !explain || !dladdr(init, &file)) {
        fprintf(stderr, "No CUDA driver: %s lacks its functions\n", SH_CUDA_LIBRARY);
        return 1;
    }
    int count = 0;
    sh_cu_result error = init(0);
    if (!error)
        error = get_count(&count);
    if (error || count == 0) {
        const char *text = NULL;
        explain(error, &text);
        fprintf(stderr, "No GPU: %s finds none (%u, %s)\n", file.dli_fname, error,
                text ? text : "unknown error");
        return 1;
    }
    for (int device = 0; device < count; device++) {
        char name[128] = "unnamed";
        if (get_name)
            get_name(name, sizeof name, device);
        fprintf(stderr, "GPU %d: %s, through %s\n", device, name, file.dli_fname);
    }
    puts(file.dli_fname);
    return 0;
}
