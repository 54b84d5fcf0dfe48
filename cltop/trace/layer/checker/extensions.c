/* A driver's extensions pass every layer by. These are the ones that would leave the checker with a wrong picture. */

#include "checker.h"

/* Each vendor's call that sets an argument to a pointer has this form. */
typedef cl_int pointer_setter(cl_kernel kernel, cl_uint index, const void *pointer);

enum { MOST_SETTERS = 8 };

static pointer_setter *setters[MOST_SETTERS]; /* locked while it grows */

#define DEFINE_SETTER(n) \
    static cl_int set_pointer_##n(cl_kernel kernel, cl_uint index, const void *pointer) \
    { \
        cl_int status = setters[n](kernel, index, pointer); \
        if (status == CL_SUCCESS) note_pointer(kernel, index); \
        return status; \
    }

DEFINE_SETTER(0)
DEFINE_SETTER(1)
DEFINE_SETTER(2)
DEFINE_SETTER(3)
DEFINE_SETTER(4)
DEFINE_SETTER(5)
DEFINE_SETTER(6)
DEFINE_SETTER(7)

static pointer_setter *const hooked_setters[MOST_SETTERS] = {
    set_pointer_0, set_pointer_1, set_pointer_2, set_pointer_3,
    set_pointer_4, set_pointer_5, set_pointer_6, set_pointer_7,
};

static void *follow_setter(pointer_setter *function)
{
    lock();
    size_t i = 0;
    while (i < MOST_SETTERS && setters[i] && setters[i] != function) i++;
    if (i < MOST_SETTERS) setters[i] = function;
    unlock();
    return (void *)(i < MOST_SETTERS ? hooked_setters[i] : function);
}

static void *get_extension_function_address(cl_platform_id platform, const char *name)
{
    void *function = traced.clGetExtensionFunctionAddressForPlatform(platform, name);
    if (!function) return NULL;
    if (!strncmp(name, "clSetKernelArg", strlen("clSetKernelArg")) && strstr(name, "Pointer"))
        return follow_setter((pointer_setter *)function);
    if (!strncmp(name, "clCommand", strlen("clCommand"))) distrust_unwritten(); /* it records into a command buffer */
    if (!strncmp(name, "clEnqueueWait", strlen("clEnqueueWait"))) expect_unseen_waits(); /* as for a semaphore */
    return function;
}

void check_extensions(struct dispatch *hooks)
{
    hooks->clGetExtensionFunctionAddressForPlatform = get_extension_function_address;
}
