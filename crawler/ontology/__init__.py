"""Ontology files to concepts, and concepts to a weight table and a syntable."""
