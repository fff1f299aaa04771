"""The ground: sampling it, and cutting and filling it."""
