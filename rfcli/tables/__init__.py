"""Every source of data as one kind of typed table, and tables written back to files."""
