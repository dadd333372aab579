"""Two programs from one derivation: one to read, and one for the engines."""
