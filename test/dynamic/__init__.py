"""Runs residue operations, divisions and large products that are written in IR."""
