"""The controller, which is the only way to a desktop."""
