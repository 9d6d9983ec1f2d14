"""Pure functions of text: sentences, raised figures and stated scales."""
