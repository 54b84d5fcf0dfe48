"""What OpenCL defines, and how a child opens a device and builds for it."""
