"""Page to term hits to relevance values, and multilevel routing."""
