"""Checking the embedded engine's results against the reference evaluator."""
