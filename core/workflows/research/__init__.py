"""Research: plan, gather with tools, and write a checked report."""
