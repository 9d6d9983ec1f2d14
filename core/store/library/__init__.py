"""Collections, their documents and passages, and the files that they came from."""
