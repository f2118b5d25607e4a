"""From a table to a rule file."""
