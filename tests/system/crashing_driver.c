/* A driver for Windows that crashes when it is asked for its platforms. It needs no C library. */
static int platforms(void) { return *(volatile int *)8; }

__declspec(dllexport) void *clGetExtensionFunctionAddress(const char *name) { return platforms; }
