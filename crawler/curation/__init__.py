"""What a curator does between crawls."""
