"""Runs redlock_bench for every workload, and reports. scripts/bench is its command."""
