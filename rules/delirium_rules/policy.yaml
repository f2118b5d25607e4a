# The defaults for `rules` and `must_be_known` in site.yaml.
rules:
  heinrich_preop: deciding
  heinrich_postop: deciding
  guideline_risk_factors: supporting
  hu_2022: supporting

# The trees were built on elective patients without these, so they cannot clear anyone who may have one.
must_be_known: [cognitive_impairment, previous_delirium, hip_fracture]
