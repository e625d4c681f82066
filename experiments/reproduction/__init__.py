"""Rerunning published tables and ablations."""
