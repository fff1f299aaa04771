"""Paths, and the requests that they make."""
