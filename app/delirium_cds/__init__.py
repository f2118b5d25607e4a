"""Wiring and side effects: the command line, site settings, the web app and the store."""
