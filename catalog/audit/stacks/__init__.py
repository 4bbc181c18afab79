"""What is audited: the chosen releases, their scans, the model and the switches."""
