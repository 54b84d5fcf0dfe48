"""Develops a generated raw photo on a device, stage by stage, against the CPU."""
