"""Evaluation. Nothing is imported here: erasing needs `upkeep`, and the rest needs erasing."""
