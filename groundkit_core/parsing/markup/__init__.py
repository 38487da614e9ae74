"""Formats that are text: Markdown, plain text, HTML, XML, source code and data."""
