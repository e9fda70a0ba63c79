"""How good a common space is: correlation, pair matching, retrieval, clustering."""
