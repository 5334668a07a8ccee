"""Every change to a study. The command line, the REST API and the pages all call these."""
