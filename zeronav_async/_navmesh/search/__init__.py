"""Paths and point queries across sectors."""
