"""Where to look: blind particles, or particles drawn from a response map."""
