"""Measures the product: metrics, data sets, benchmarks and their peers."""
