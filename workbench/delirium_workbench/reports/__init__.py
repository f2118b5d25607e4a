"""Reports for people: what they say, and how they are drawn."""
