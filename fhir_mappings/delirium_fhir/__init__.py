"""FHIR in, cues out. `assessment.assess` is the one function that hooks, screens and file runs all call."""
