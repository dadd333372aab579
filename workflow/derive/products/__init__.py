"""The Stan code of each derived quantity."""
