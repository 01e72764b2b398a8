"""The lecture book and the comparison report."""
