"""Path queries and graph evidence belong here. No module exists yet."""
