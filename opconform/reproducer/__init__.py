"""A short script that shows a failure without opconform."""

from opconform.reproducer.script import script

__all__ = ["script"]
