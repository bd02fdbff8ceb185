"""The HTTP API. `app.py` puts it together; the routes are grouped by what they serve."""
