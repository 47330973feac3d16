"""What crawlstream serves over HTTP: the dashboard, metrics and health checks."""
