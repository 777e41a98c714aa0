/* Stands in for the driver's CUDA library. It starts, lists the GPUs, and computes nothing.
 *
 * cuInit answers from STANDIN_CUINIT: a CUresult, "!hang" or "!crash". A copy that is compiled with
 * -DCUINIT=<CUresult> always gives that, as a library that does not fit the driver would. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef _WIN32
#include <windows.h>
#define sleep(seconds) Sleep((seconds) * 1000)
#else
#include <unistd.h>
#endif

enum { CUDA_SUCCESS = 0, CUDA_ERROR_INVALID_VALUE = 1, CUDA_ERROR_NO_DEVICE = 100 };
enum { CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76 };

static int number(const char *name, int *value) {
    *value = getenv(name) ? atoi(getenv(name)) : 0;
    return CUDA_SUCCESS;
}

static const char *about(int device, const char *fact) {
    char name[64];
    snprintf(name, sizeof name, "STANDIN_GPU%d_%s", device, fact);
    return getenv(name);
}

int cuInit(unsigned flags) {
    const char *answer = getenv("STANDIN_CUINIT");
    (void)flags;
#ifdef CUINIT
    return CUINIT;
#endif
    if (!answer) return CUDA_ERROR_NO_DEVICE;
    while (strcmp(answer, "!hang") == 0) sleep(60);
    if (strcmp(answer, "!crash") == 0) *(volatile int *)0 = 0;
    return atoi(answer);
}

int cuDriverGetVersion(int *version) { return number("STANDIN_LIBCUDA", version); }

int cuDeviceGetCount(int *count) { return number("STANDIN_COUNT", count); }

int cuDeviceGet(int *device, int ordinal) {
    *device = ordinal;
    return CUDA_SUCCESS;
}

int cuDeviceGetName(char *name, int length, int device) {
    snprintf(name, (size_t)length, "%s", about(device, "NAME"));
    return CUDA_SUCCESS;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    int major, minor;
    if (sscanf(about(device, "CAPABILITY"), "%d.%d", &major, &minor) != 2 ||
        (attribute != CAPABILITY_MAJOR && attribute != CAPABILITY_MINOR))
        return CUDA_ERROR_INVALID_VALUE;
    *value = attribute == CAPABILITY_MAJOR ? major : minor;
    return CUDA_SUCCESS;
}
