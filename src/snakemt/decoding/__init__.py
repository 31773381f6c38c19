"""Turning text into translations."""
