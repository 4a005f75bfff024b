"""Settings, errors, URLs, word folding and the records that every other package shares."""
