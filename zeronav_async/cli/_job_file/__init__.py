"""Job files: from TOML to tables, and from tables to a plan that can be run."""
