"""What surrounds every page, and the ways to draw on one."""
