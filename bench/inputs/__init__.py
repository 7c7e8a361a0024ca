"""Graphs, signals and database files, made once and cached."""
