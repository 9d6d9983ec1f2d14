"""One source at three reading levels, in five waves. It works on what it is given: no retrieval."""
