"""What the user has asked for: flags, `[tool.cudalint]` and the baseline."""
