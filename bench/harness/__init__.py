"""Runs, times, checks and reports rows, whatever their job."""
