"""The build: what an edit reaches, and the job that redoes it."""
