"""Published studies, rerun on a hospital's own table."""
