"""Asking a model the questions that readers get: a server, or a Python function."""
