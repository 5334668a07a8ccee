"""Finding scenes from outside the body, and text. docs/screening-method.md gives the method."""
