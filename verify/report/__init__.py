"""Views of results for the terminal, notebooks and the web."""
