"""Online multi-modal robust non-negative dictionary learning (doi:10.1371/journal.pone.0124685)."""
