"""Runs redlock_bench for every contender in turn, and reports. scripts/bench is its command."""
