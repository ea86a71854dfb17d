"""Versioned storage schemas and their migrations."""
