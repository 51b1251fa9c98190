"""Runs workers on a fenced ledger while nodes and workers fail, and checks what the workers recorded."""
