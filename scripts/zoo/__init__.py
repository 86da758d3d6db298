"""The published models that check_zoo.py runs."""
