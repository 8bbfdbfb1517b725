"""Kernels of real libraries, unmodified, each with a task file in `tasks/`."""
