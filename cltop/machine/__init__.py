"""A source of devices: this machine, an opened file, or a host over ssh."""
