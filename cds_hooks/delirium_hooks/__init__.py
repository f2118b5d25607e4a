"""The CDS Hooks 2.0.1 protocol: callers, prefetch, cards and feedback."""
