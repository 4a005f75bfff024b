"""The worker loop and the supervisor."""
