"""Runs replicas of the user's service while they and the nodes fail, and learns from the nodes who holds what."""
