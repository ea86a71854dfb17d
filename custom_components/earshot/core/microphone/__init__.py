"""A stream in; 16 kHz mono chunks and their health out."""
