"""What the tests that run compiled code have in common."""
