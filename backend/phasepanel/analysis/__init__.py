"""Trials, who counts, and the numbers that pages, exports and reports share."""
