"""Every table and key of a job file.

People keep these files, so version 1 only grows: a new key is optional, and its default means
what the file meant before. No key is removed, renamed or given another meaning or default. That is
why each default is written out here, and none is left to the library. The exception is the
settings of roads, which a spec file leaves to `roads.DEFAULTS` in just the same way.
"""
