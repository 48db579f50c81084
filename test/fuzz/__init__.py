"""A differential fuzzer with Python integers as its oracle. See docs/fuzzing.md."""
