"""What faces people: files, charts, the dashboard and the command line."""
