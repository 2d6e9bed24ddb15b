"""The PDF: measured once on an endless page, then broken into pages of even depth."""
