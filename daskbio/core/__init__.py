"""What every analysis shares: execution, stores, tables, results and kernel helpers."""
