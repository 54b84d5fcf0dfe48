"""What differs by operating system. No other package asks which one it runs on."""

import sys

# Before Python 3.13, Android calls itself linux.
NAME = "android" if hasattr(sys, "getandroidapilevel") else sys.platform
IS_LINUX, IS_MACOS, IS_WINDOWS = NAME == "linux", NAME == "darwin", NAME == "win32"
# Elsewhere there is one library, and no list of drivers to ask one by one.
REGISTERS_DRIVERS = IS_LINUX or IS_WINDOWS

# The OpenCL library that applications link with.
LOADER = {
    "android": "libOpenCL.so",
    "darwin": "/System/Library/Frameworks/OpenCL.framework/OpenCL",
    "win32": "OpenCL.dll",
}.get(NAME, "libOpenCL.so.1")
