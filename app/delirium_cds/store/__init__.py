"""The audit trail and everything else that outlives a process, on SQLite or PostgreSQL."""
