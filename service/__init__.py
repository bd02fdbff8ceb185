"""The HTTP API, the job queue and the command line around the engine."""
