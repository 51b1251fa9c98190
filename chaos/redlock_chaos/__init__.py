"""redlock-chaos: breaks five Redis nodes and their clients, and judges what came of it.

rig/      the nodes, their links and their clocks, as processes or as containers
service/  runs the user's service on the rig, and learns from the nodes who holds what
ledger/   runs the built-in ledger on the rig, whose workers record what they hold
report/   shows the results of either
"""
