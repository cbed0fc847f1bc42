"""One reader for the commands, the Python API and the dashboard."""
