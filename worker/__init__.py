"""The Celery task and its processes."""
