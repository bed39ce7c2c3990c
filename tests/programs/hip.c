/* A HIP program that launches `gemm` twice, from the code object that its argument names.
 * It declares the few functions that it needs, because the runtime's package has no headers. */

#include <stddef.h>
#include <stdio.h>

int hipModuleLoad(void** module, const char* path);
int hipModuleGetFunction(void** function, void* module, const char* name);
int hipModuleLaunchKernel(void* function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned lds,
                          void* stream, void** arguments, void** extra);
int hipMalloc(void** memory, size_t size);
int hipMemcpy(void* to, const void* from, size_t size, int kind);
int hipDeviceSynchronize(void);

static float sent[1 << 18], received[1 << 18];

int main(int argc, char** argv) {
    void *module, *gemm, *memory;
    int size = 16;
    void* arguments[] = {&memory, &memory, &memory, &size};
    sent[12345] = 42;
    int status = hipModuleLoad(&module, argv[1]) || hipModuleGetFunction(&gemm, module, "gemm") ||
                 hipMalloc(&memory, sizeof sent) || hipMemcpy(memory, sent, sizeof sent, 1);
    for (int round = 0; round < 2 && !status; round++)
        status = hipModuleLaunchKernel(gemm, 64, 1, 1, 256, 1, 1, 0, NULL, arguments, NULL);
    status = status || hipDeviceSynchronize() || hipMemcpy(received, memory, sizeof received, 2);
    printf("%g\n", received[12345]);
    return status;
}
