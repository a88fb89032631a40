"""How data leaves: archiving, export, erasure and purging."""
