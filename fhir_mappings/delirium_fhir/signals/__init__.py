"""Vital signs and ECGs as series. Only `ecg`, `beats` and `spectrum` need the extra `signals`."""
