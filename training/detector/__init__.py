"""The semi-supervised sound event detector of Takemoto and Kawahara (IEICE NS2025-226, 2026)."""
