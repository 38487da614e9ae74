"""PDF pages, each read by the cheapest tier that can be trusted."""
