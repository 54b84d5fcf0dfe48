"""The properties of platforms and of the loader."""

from . import constants as names
from .property import Kind, Property, either, extension, group, since

VERSIONED = either(since(3, 0), extension("cl_khr_extended_versioning"))
EXTERNAL_SEMAPHORE = extension("cl_khr_external_semaphore")

# fmt: off
PLATFORM_PROPERTIES = group(
    "Platform",
    Property("CL_PLATFORM_NAME", 0x0902, Kind.TEXT, "Name",
        "What the driver calls itself; applications list their platforms by this name."),
    Property("CL_PLATFORM_VENDOR", 0x0903, Kind.TEXT, "Vendor",
        "Who wrote the driver, which need not be who made the hardware."),
    Property("CL_PLATFORM_VERSION", 0x0901, Kind.TEXT, "Version",
        "The OpenCL version of the platform's API; a device may support a lower one."),
    Property("CL_PLATFORM_NUMERIC_VERSION", 0x0906, Kind.VERSION, "Numeric version",
        "The platform's OpenCL version as one number that programs can compare.", when=VERSIONED),
    Property("CL_PLATFORM_PROFILE", 0x0900, Kind.TEXT, "Profile",
        "FULL_PROFILE is all of OpenCL; EMBEDDED_PROFILE has lower limits and looser precision."),
    Property("CL_PLATFORM_ICD_SUFFIX_KHR", 0x0920, Kind.TEXT, "Function suffix",
        "The loader sends extension functions whose names end in this to the platform.",
        when=extension("cl_khr_icd")),
    Property("CL_PLATFORM_HOST_TIMER_RESOLUTION", 0x0905, Kind.NUMBER, "Host timer resolution",
        "The step of the host clock that device time is matched to; 0 means they cannot be matched.",
        when=since(2, 1), unit="ns"),
    Property("CL_PLATFORM_MAX_KEYS_AMD", 0x403C, Kind.NUMBER, "Metadata keys",
        "How many keys a program may create to attach its own data to OpenCL objects.",
        when=extension("cl_amd_object_metadata")),
) + group(
    "Sharing",
    Property("CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR", 0x2044, Kind.ENUMS, "Memory imports",
        "Handles by which every device here can use memory from Vulkan, Direct3D or the kernel.",
        when=extension("cl_khr_external_memory"), constants=names.MEMORY_HANDLES),
    Property("CL_PLATFORM_SEMAPHORE_TYPES_KHR", 0x2036, Kind.ENUMS, "Semaphore types",
        "Kinds of semaphore that every device here can wait on and signal.",
        when=extension("cl_khr_semaphore"), constants=names.SEMAPHORE_TYPES),
    Property("CL_PLATFORM_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR", 0x2037, Kind.ENUMS, "Semaphore imports",
        "Handles by which every device here can use another API's semaphores.",
        when=EXTERNAL_SEMAPHORE, constants=names.SEMAPHORE_HANDLES),
    Property("CL_PLATFORM_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR", 0x2038, Kind.ENUMS, "Semaphore exports",
        "Handles by which every device here can lend its semaphores to another API.",
        when=EXTERNAL_SEMAPHORE, constants=names.SEMAPHORE_HANDLES),
) + group(
    "Extensions",
    Property("CL_PLATFORM_EXTENSIONS", 0x0904, Kind.WORDS, "Extensions",
        "Additions to OpenCL that every device of this platform has."),
    Property("CL_PLATFORM_EXTENSIONS_WITH_VERSION", 0x0907, Kind.VERSIONED_NAMES, "Extension versions",
        "The platform's extensions, each with the revision that the driver implements.", when=VERSIONED),
)

LOADER_PROPERTIES = group(
    "Loader",
    Property("CL_ICDL_NAME", 3, Kind.TEXT, "Name",
        "The library that applications link to; it passes their calls on to the drivers."),
    Property("CL_ICDL_VENDOR", 4, Kind.TEXT, "Vendor",
        "Who wrote the loader; this decides which environment variables it obeys."),
    Property("CL_ICDL_VERSION", 2, Kind.TEXT, "Version",
        "The loader's own release number."),
    Property("CL_ICDL_OCL_VERSION", 1, Kind.TEXT, "OpenCL version",
        "The newest OpenCL that the loader passes on; a driver's later functions are out of reach."),
)
# fmt: on
