"""The work that is starved. A function sets a runtime up, and returns a question to ask it."""
