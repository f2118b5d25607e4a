"""Screening whole wards: when, whom, and what the board and the EHR are told."""
