"""Makes the sound model. Nothing outside this folder imports it."""
