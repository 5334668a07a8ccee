"""The job table: what is to be done, whether Celery or the embedded runner does it."""
