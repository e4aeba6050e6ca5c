"""`cudalint verify`: two runs with the races forced, and a verdict for each finding."""
