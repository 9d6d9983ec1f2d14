"""Takes files, folders, URLs and uploads into a collection."""
