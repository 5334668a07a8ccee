"""Features that come from outside, one row a second, and ours in the same form."""
