"""A job's life: its records in storage, its place in the queue, and the worker that runs it."""
