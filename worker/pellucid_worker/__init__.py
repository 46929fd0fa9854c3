"""Workers: the Celery app, the job runner, and one handler per kind of job."""
