"""Small models that use every family of operators, for check_models.py."""
