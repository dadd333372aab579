"""`make bench`: stan-workflow beside its alternatives, in one run."""
