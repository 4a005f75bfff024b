"""Alembic's entry point. `crawler.store.migrations` supplies the connection, already in a transaction."""

from alembic import context

context.configure(
    connection=context.config.attributes["connection"],
    version_table="_schema_version",
    version_table_schema=context.config.attributes["schema"],
)
context.run_migrations()
