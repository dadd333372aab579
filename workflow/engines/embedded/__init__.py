"""The embedded engine: the stanli interpreter, which needs no toolchain."""
