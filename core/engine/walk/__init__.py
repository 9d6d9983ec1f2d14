"""The steps that workflows share, from a question to its checked text."""
