"""Starts nodes, workers and a ledger, breaks them, and checks what the workers recorded."""
