"""The results, for a terminal, a browser and CI."""
