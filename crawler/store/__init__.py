"""The only code that holds SQL or a connection, and the embedded server."""
