"""Making sense of pixels: change, motion, settling, text, and pictures for a model."""
