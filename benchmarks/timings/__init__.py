"""What users wait for through HTTP, the command line and the page, each beside its floor."""
