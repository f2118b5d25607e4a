"""Bringing a hospital on: a new site, what its mappings miss, and its feed."""
