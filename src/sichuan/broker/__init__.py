"""The only code that knows Redis keys and Celery settings, and the private server."""
