"""Work outside any study of a researcher: the demo, the health checks, scoring plain files."""
