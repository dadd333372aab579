"""The reference engine: CmdStan, with its C++ toolchain."""
