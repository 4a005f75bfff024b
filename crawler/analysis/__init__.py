"""Pure algorithms, which know nothing of files or the database."""
