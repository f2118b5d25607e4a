"""Cues in, results out. A cue is the set of values still possible, and so is a rule's answer."""
