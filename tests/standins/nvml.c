/* Stands in for NVML. It is compiled against NVIDIA's nvml.h, so each signature is the real one.
 *
 * Each call answers from a variable, STANDIN_<FACT> or STANDIN_GPU<index>_<FACT>, which holds the
 * answer or a fault: "!" and then an NVML error code, "hang", "crash" or "null-write". */
#define NVML_LIB_EXPORT
#include <nvml.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef _WIN32
#include <windows.h>
#define sleep(seconds) Sleep((seconds) * 1000)
#define usleep(microseconds) Sleep((microseconds) / 1000)
#else
#include <unistd.h>
#endif

static int initialised;

static void write_to_null(void) { *(volatile int *)0 = 0; }

static void crash(void) {
#ifdef _WIN32
    /* ctypes survives a bad write on Windows, and raises OSError. */
    TerminateProcess(GetCurrentProcess(), STATUS_ACCESS_VIOLATION);
#endif
    write_to_null();
}

/* Takes as many milliseconds as the variable says. */
static void take_time(const char *name) {
    if (getenv(name)) usleep(1000u * (unsigned)atoi(getenv(name)));
}

/* A null device asks about the driver. A handle is the GPU's index plus one. */
static nvmlReturn_t ask(nvmlDevice_t device, const char *fact, const char **answer) {
    char name[64];
    if (!initialised && strcmp(fact, "INIT") != 0) return NVML_ERROR_UNINITIALIZED;
    if (device)
        snprintf(name, sizeof name, "STANDIN_GPU%u_%s", (unsigned)(uintptr_t)device - 1, fact);
    else
        snprintf(name, sizeof name, "STANDIN_%s", fact);
    *answer = getenv(name);
    if (!*answer) return NVML_ERROR_INVALID_ARGUMENT;
    if (**answer != '!') return NVML_SUCCESS;
    while (strcmp(*answer, "!hang") == 0) sleep(60);
    if (strcmp(*answer, "!crash") == 0) crash();
    if (strcmp(*answer, "!null-write") == 0) write_to_null();
    return (nvmlReturn_t)atoi(*answer + 1);
}

#define ASK(device, fact)                             \
    const char *answer;                               \
    nvmlReturn_t status = ask(device, fact, &answer); \
    if (status != NVML_SUCCESS) return status

/* Text is percent-encoded, so that it can hold any byte on any system. */
static nvmlReturn_t text(nvmlDevice_t device, const char *fact, char *out, unsigned length) {
    ASK(device, fact);
    for (; *answer; answer++, out++) {
        unsigned byte = (unsigned char)*answer;
        if (--length == 0) return NVML_ERROR_INSUFFICIENT_SIZE;
        if (byte == '%' && sscanf(answer + 1, "%2x", &byte) == 1) answer += 2;
        *out = (char)byte;
    }
    *out = '\0';
    return NVML_SUCCESS;
}

static nvmlReturn_t cuda_version(const char *fact, int *version) {
    ASK(NULL, fact);
    *version = atoi(answer);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlInitWithFlags(unsigned flags) {
    (void)flags;
    /* Where no test describes a machine, there is no driver. */
    if (!getenv("STANDIN_INIT")) return NVML_ERROR_LIBRARY_NOT_FOUND;
    if (getenv("STANDIN_PRINTS")) printf("%s", getenv("STANDIN_PRINTS"));
    take_time("STANDIN_START_MS");
    ASK(NULL, "INIT");
    initialised = 1;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlInit_v2(void) { return nvmlInitWithFlags(0); }

nvmlReturn_t nvmlShutdown(void) { return NVML_SUCCESS; }

const char *nvmlErrorString(nvmlReturn_t status) {
    return status == NVML_ERROR_GPU_NOT_FOUND ? "No GPUs were found" : "Unknown Error";
}

nvmlReturn_t nvmlSystemGetDriverVersion(char *version, unsigned length) {
    return text(NULL, "VERSION", version, length);
}

nvmlReturn_t nvmlSystemGetCudaDriverVersion(int *version) { return cuda_version("CUDA", version); }

nvmlReturn_t nvmlSystemGetCudaDriverVersion_v2(int *version) {
    return cuda_version("LIBCUDA", version);
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned *count) {
    ASK(NULL, "COUNT");
    *count = (unsigned)atoi(answer);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *device) {
    nvmlDevice_t handle = (nvmlDevice_t)(uintptr_t)(index + 1);
    take_time("STANDIN_WAKE_MS");
    ASK(handle, "HANDLE");
    *device = handle;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *name, unsigned length) {
    return text(device, "NAME", name, length);
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char *uuid, unsigned length) {
    return text(device, "UUID", uuid, length);
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int *major, int *minor) {
    ASK(device, "CAPABILITY");
    return sscanf(answer, "%d.%d", major, minor) == 2 ? NVML_SUCCESS : NVML_ERROR_UNKNOWN;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *memory) {
    char *rest;
    ASK(device, "MEMORY");
    memory->total = strtoull(answer, &rest, 10) << 20;
    memory->used = strtoull(rest, NULL, 10) << 20;
    memory->free = memory->total - memory->used;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned *current, unsigned *pending) {
    ASK(device, "MIG");
    *current = *pending = atoi(answer) ? NVML_DEVICE_MIG_ENABLE : NVML_DEVICE_MIG_DISABLE;
    return NVML_SUCCESS;
}
