"""Cohorts, validation, training and reports. The only user of pandas and scikit-learn."""
