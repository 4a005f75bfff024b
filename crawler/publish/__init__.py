"""The repository in other shapes: trees, graphs and their pictures."""
