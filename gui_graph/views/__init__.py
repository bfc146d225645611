"""What people look at: notebook displays, the control panel, and the report."""
