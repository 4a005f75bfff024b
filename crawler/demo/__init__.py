"""A small web of our own, and a project that crawls it."""
