"""Sweeps of compiled arithmetic against Python integers."""
