"""Key-frame dictionaries, tracked both ways (doi:10.1177/1729881420929651)."""
