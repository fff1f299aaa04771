"""Running a job file's plan, judging how it ends, and reporting that."""
