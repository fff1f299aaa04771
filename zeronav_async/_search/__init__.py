"""What every graph implements, and the requests and results that pass through it."""
