"""Throwaway servers on loopback, for the tests, the demo and the benchmark. Each is a context manager."""
