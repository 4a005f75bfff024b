"""What reading PDFs and Word documents needs, most of it in a child process."""
