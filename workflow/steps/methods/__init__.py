"""The ways to draw from a posterior. Each has a record of its settings, and a function that runs it."""
