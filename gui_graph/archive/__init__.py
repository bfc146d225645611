"""The folder of runs: records, journals and pictures."""
