"""The job handlers, and the two runners that call them: Celery's and the embedded one."""
