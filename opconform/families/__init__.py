"""Input families: the shapes and attributes that specs ask for."""
