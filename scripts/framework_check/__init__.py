"""Draws 8-bit layers, runs them in real frameworks, and holds convrun to the answers."""
