"""The nodes, their links and their clocks, and the ways to break them."""
