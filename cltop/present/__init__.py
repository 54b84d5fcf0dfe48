"""Wording and tables, shared by text, Markdown, CSV and the screen."""
