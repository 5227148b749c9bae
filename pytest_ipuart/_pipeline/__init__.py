"""The one path from files to findings and drift, shared by every front end."""
