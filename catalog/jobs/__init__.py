"""Background scans. django-tasks-db holds the queue; a lease and a child process make a job safe to lose."""
