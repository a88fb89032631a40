"""Reads and edits the headers of photos and videos, and never decodes a picture."""
