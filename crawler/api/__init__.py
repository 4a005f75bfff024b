"""The public Python face; `crawler` loads it on first use."""
