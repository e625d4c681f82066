"""The JSON API and the explorer page. They need the extra `serve`."""
