"""The calculator: arithmetic, units and dates."""
